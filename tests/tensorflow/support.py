"""What TensorFlow computed, as `recording` wrote it, and small graphs made by hand."""

import functools
import zipfile
from pathlib import Path

import numpy as np

import ndops
from ndops_runtime.formats.tensorflow import messages

RECORDED = Path(__file__).with_name("recorded.zip")
TOLERANCES = {"bfloat16": 1e-2, "float16": 2e-3, "float32": 2e-5, "float64": 1e-10}


@functools.cache
def recorded_graphs():
    """The files of each op's or program's cases."""
    cases = {}
    with zipfile.ZipFile(RECORDED) as archive:
        for path in archive.namelist():
            if path.startswith("graphs/"):
                name = path.removeprefix("graphs/").rpartition("/")[0]
                cases.setdefault(name, []).append(archive.read(path))
    return cases


class Case:
    """A recorded graph. Its inputs are `fed` with free sizes, `constant`, or of `unknown rank`."""

    def __init__(self, content, inputs="fed"):
        recorded = messages.parse("GraphDef", content)
        values = {
            node.name.removeprefix("value/"): node
            for node in recorded.node
            if node.name.startswith("value/")
        }
        arrays = {
            name: messages.array_of(node.attr["value"].tensor) for name, node in values.items()
        }
        self.expected = {name: array for name, array in arrays.items() if name.startswith("out_")}
        self.feeds = {}
        self.message = messages.parse("GraphDef", content)
        del self.message.node[:]
        for node in recorded.node:
            if node.name in values and node.op == "Placeholder" and inputs == "constant":
                self.message.node.append(values[node.name])
                self.message.node[-1].name = node.name
            elif not node.name.startswith("value/"):
                if node.name in values and node.op == "Placeholder":
                    self.feeds[node.name] = arrays[node.name]
                    if inputs == "unknown rank":
                        del node.attr["shape"]
                self.message.node.append(node)

    def imported(self, folder):
        (folder / "graph.pb").write_bytes(self.message.SerializeToString())
        return ndops.Graph.from_tensorflow(folder / "graph.pb")

    def check(self, graph):
        results = graph.run(self.feeds, list(self.expected))
        for name, expected in self.expected.items():
            assert_same(results[name], expected, name)


def assert_same(found, expected, name=""):
    assert found.shape == expected.shape, name
    if expected.dtype.kind == "U":
        assert found.tolist() == expected.tolist(), name
        return
    assert found.dtype == expected.dtype, name
    if tolerance := TOLERANCES.get(expected.dtype.name):
        found, expected = found.astype(np.float64), expected.astype(np.float64)
        np.testing.assert_allclose(found, expected, tolerance, tolerance, err_msg=name)
    else:
        np.testing.assert_array_equal(found, expected, err_msg=name)


def unpacked(model, folder):
    """The folder of a recorded SavedModel."""
    with zipfile.ZipFile(RECORDED) as archive:
        archive.extractall(folder, [p for p in archive.namelist() if f"models/{model}" in p])
    return folder / "models" / model


def node(name, op, *inputs, **attributes):
    """A node in protobuf's text. An attribute is text too, as `"i: 3"`."""
    fields = [f'input: "{source}"' for source in inputs]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    return f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}\n'


def constant(name, values, dtype="DT_FLOAT", shape=None):
    field = {"DT_FLOAT": "float_val", "DT_INT32": "int_val"}[dtype]
    sizes = np.shape(values) if shape is None else shape
    axes = " ".join(f"dim {{ size: {size} }}" for size in sizes)
    listed = np.ravel(values).tolist()
    tensor = f"tensor {{ dtype: {dtype} tensor_shape {{ {axes} }} {field}: {listed} }}"
    return node(name, "Const", dtype=f"type: {dtype}", value=tensor)


def placeholder(name, dtype="DT_FLOAT"):
    return node(name, "Placeholder", dtype=f"type: {dtype}")


def from_text(folder, *nodes, **options):
    (folder / "graph.pbtxt").write_text("".join(nodes))
    return ndops.Graph.from_tensorflow(folder / "graph.pbtxt", **options)
