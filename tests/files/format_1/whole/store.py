"""How release 427ba9f made the files in this folder. It is a record, and is never run again."""

import inspect
import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import whole_kernels
import whole_ops

import ndops
from ndops import base, lists, math, nn, ops
from ndops_runtime import api
from ndops_runtime.api import graphs
from ndops_runtime.files import tables

warnings.simplefilter("ignore")
FEEDS = [{"x": [1.0, 2.0], "n": 3}, {"x": [1.0, -2.0], "n": 1}, {"x": [-1.0, 0.5], "n": 0}]


def with_kept_op():
    """A graph from a file with an op that ndops lacks, and a tensor array as Java writes one."""
    g = ndops.Graph(seed=3)
    x = g.placeholder("x", (2,), np.float64)
    math.exp(x).rename("unheard")
    size, _ = g.constant("size", np.int32(1)), g.constant("at", np.int32(0))
    for output, name in zip(base.identity_n((size, size)), ("handle", "start"), strict=True):
        output.rename(name)
    math.neg(math.neg(x).rename("flow")).rename("read")
    g.save("java.fb")
    record = tables.read_graph(Path("java.fb").read_bytes())
    Path("java.fb").unlink()
    del record["ndops"]
    ids = {each["name"]: each["id"] for each in record["variables"]}
    record["variables"] = [each for each in record["variables"] if "ndops/" not in each["name"]]
    record["nodes"] = [each for each in record["nodes"] if "ndops/" not in each["name"]]
    changes = {
        "unheard": ("unheard_of", ["x"]),
        "handle": ("tensorarrayv3", ["size"]),
        "flow": ("tensorarraywritev3", ["handle", "at", "x", "start"]),
        "read": ("tensorarrayreadv3", ["handle", "at", "flow"]),
    }
    for node in record["nodes"]:
        name, inputs = changes[node["name"]]
        node |= {"opName": name, "opType": 21, "opNum": 1, "inputPaired": [ids[n] for n in inputs]}
        node["properties"] = [{"name": "colour", "s": ["red"]}]
    Path("java.fb").write_bytes(tables.write_graph(record, 1024))
    g = ndops.Graph.load("java.fb")
    Path("java.fb").unlink()
    return g


g = with_kept_op()
x, n = g["x"], g.placeholder("n", (), np.int64)
w = g.variable("w", [0.5, -1.5])
picked = whole_kernels.ScaledGather(w, [1, 0], factor=10).output_variable().rename("picked")
linked = whole_ops.math.multiply(picked, x).rename("linked")
branch = g.cond(
    x[0] > 0,
    lambda: g.cond(x[1] > 0, lambda: math.tanh(linked).rename("inner") * w, lambda: linked),
    lambda: whole_ops.own.wave(x * w),
).rename("branch")
loss = math.reduce_sum(whole_ops.own.cube(branch, scale=2)).rename("loss")
g.gradient_variables(loss, ["w"])["w"].rename("slope")


def row(i, total):
    def cell(j, part):
        return j + 1, g.cond(j < 1, lambda: part + w, lambda: part * x)

    return i + 1, g.while_loop(lambda j, _: j <= i, cell, (0, total))[1]


g.while_loop(lambda i, _: i < n, row, (0, x))[1].rename("loop")
nn.dropout(base.tile(x, 8), 0.5, seed=11).rename("dropped")
lists.stack_list(lists.write_list(lists.unstack_list([[1.0, 2.0]]), x, 1)).rename("listed")
g.fit(FEEDS, loss=loss, optimizer=ndops.optimizers.Adam(0.01), epochs=2)

g.save("graph.fb")
try:
    g.run({})
except ndops.GraphError as error:
    loose = {
        "graph": g,
        "variable": g["branch"],
        "op": ops.Roll(np.arange(3), 1),
        "list": lists.unstack_list([[1, 2], [3, 4]]),
        "spec": g["x"].spec,
        "optimizer": ndops.optimizers.Momentum(0.25),
        "history": g.copy().fit(FEEDS),
        "error": error,
    }
Path("objects.pickle").write_bytes(pickle.dumps(loose))

names = ["read", "branch", "loss", "slope", "loop", "dropped", "listed"]
runs = [{name: each.tolist() for name, each in g.run(feeds, names).items()} for feeds in FEEDS]
g.fit(FEEDS)
results = {"feeds": FEEDS, "runs": runs, "w_after_one_more_epoch": g["w"].value.tolist()}
Path("results.json").write_text(json.dumps(results) + "\n")


def parameters(value):
    try:
        return list(inspect.signature(value).parameters)
    except (TypeError, ValueError):
        return None


def described(value):
    """The parameters of a function, or of a class that generated code calls."""
    is_ours = getattr(value, "__module__", "").startswith("ndops_runtime")
    is_called = inspect.isfunction(value) or (isinstance(value, type) and value is not api.Variable)
    return parameters(value) if is_ours and is_called and value is not api.TensorList else None


kernels = {}
for cls in map(ndops.op_class, ndops.op_names()):
    descriptor, stem = cls.descriptor, cls.function_name
    module = descriptor.kernels
    source = inspect.getsource(cls)
    beside = [f"{stem}_{part}" for part in ("specs", "decode", "encode", "into")]
    beside += [descriptor.shape_rule, *(each.derived_by for each in descriptor.implied)]
    beside += [word.strip(",") for word in source.split("_diff_by_function(")[-1].split()[:1]]
    beside = [name.rpartition(".")[2] for name in beside]
    kernels[f"{module._ndops_name}:{stem}"] = {
        "keywords": [each.name for each in descriptor.parameters],
        "outputs": [each.name for each in descriptor.outputs],
        "beside": sorted({name for name in beside if name.isidentifier() and hasattr(module, name)}),
    }
promised = {
    "api": {name: described(getattr(api, name)) for name in api.__all__},
    "api.graphs": {name: described(getattr(graphs, name)) for name in graphs.__all__},
    "Op": {
        name: parameters(getattr(api.Op, name))
        for name in ("_bind", "_read", "_formulas", "_diff_by_function", "_diff_by_op")
    },
    "kernels": kernels,
}
lines = [
    f'"{part}": {{\n' + ",\n".join(f'"{key}": {json.dumps(each)}' for key, each in items.items()) + "}"
    for part, items in promised.items()
]
Path("promised.json").write_text("{" + ",\n".join(lines) + "}\n")
