"""A pickle names only public paths, so that the runtime's modules can move."""

import io
import pickle
import subprocess
import sys
import typing

import numpy as np
import pytest
from onnx import TensorProto, helper

import ndops
from ndops import base, callbacks, kernel_tools, lists, math, nn, ops, optimizers, runtime, testing
from ndops_runtime.ir.structural_ops import BY_NAME

FEEDS = {"x": [[1.0, 2.0], [0.5, -1.0]]}


def modules_named_by(value):
    modules = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            modules.add(module)
            return super().find_class(module, name)

    Recorder(io.BytesIO(pickle.dumps(value))).load()
    return modules


def trained_graph():
    class Doubled(ops.Tanh):
        def do_diff(self, grads):
            return {"x": 2 * grads[0]}

    g = ndops.Graph(seed=0)
    x, w = g.placeholder("x", ("rows", 2)), g.variable("w", np.float32([0.5, -1]))
    y = g.cond(x.sum() > 0, lambda: Doubled(x * w).output_variable(), lambda: -x)
    _, y = g.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, y * w[i]), (0, y))
    g.loss_variables = lists.stack_list(lists.unstack_list(y)).sum()
    g.gradient_variables()
    rate = optimizers.RampSchedule(optimizers.StepSchedule(0.1, 0.5, 2), 3)
    return g, g.fit([FEEDS], optimizer=optimizers.Adam(rate), callbacks=[callbacks.EarlyStopping()])


def error_of(function, *arguments):
    with pytest.raises(ndops.OpError) as caught:
        function(*arguments)
    return caught.value


def refused_model():
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [2]) for name in "xy")
    node = helper.make_node("Softmax", ["x"], ["y"], axis=5)
    graph = helper.make_graph([node], "g", [x], [y])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])


KINDS = {
    "a graph and its history": trained_graph,
    "variables": lambda: trained_graph()[0].variables,
    "a comparison": lambda: trained_graph()[0]["x"] == 1,
    "the ops of a graph": lambda: [variable.op for variable in trained_graph()[0]],
    "a profile": lambda: trained_graph()[0].profile(FEEDS, "w"),
    "an op": lambda: ops.Roll(np.arange(3), 1),
    "a builder": lambda: ndops.DynamicCustomOp.builder("add").add_inputs(1.0, 2.0),
    "a result": lambda: nn.top_k([1.0, 3.0, 2.0], k=2),
    "a list": lambda: lists.unstack_list(np.eye(2)),
    "specs": lambda: [ops.Tanh([1.0]).output_specs(), ops.UnstackList([1.0]).output_specs()],
    "callbacks": lambda: [callbacks.EarlyStopping(), callbacks.Checkpoint("model.fb")],
    "traced functions": lambda: [ndops.function(math.tanh), ndops.value_and_grad(math.tanh, (0,))],
    "readers": lambda: [ndops.Graph.load, ndops.Graph.from_onnx, ndops.Graph.from_tensorflow],
    "an op's error": lambda: error_of(base.gather, [1.0], [4]),
    "a graph's error": lambda: error_of(trained_graph()[0].run),
    "an import's error": lambda: error_of(ndops.Graph.from_onnx, refused_model()),
}


@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
def test_a_pickle_names_no_private_module(make):
    modules = modules_named_by(make())
    assert not [module for module in modules if module.startswith("ndops.") and "._" in module]
    packages = {module.partition(".")[0] for module in modules}
    assert "ndops" in packages
    assert packages <= {"ndops", "numpy", "builtins", "pathlib"}


def test_all_that_is_public_is_pickled_by_its_public_path():
    for module in (ndops, callbacks, kernel_tools, optimizers, testing, runtime):
        for name in getattr(module, "__all__", [name for name in dir(module) if name[0] != "_"]):
            if callable(member := getattr(module, name)):
                named = modules_named_by(member)
                assert {one.partition(".")[0] for one in named} <= {"ndops", "builtins"}, name


def test_each_op_of_the_runtime_that_a_graph_can_hold_is_public():
    held = [cls for name, cls in BY_NAME.items() if name != "list"]  # that is only a base class
    private = {cls.__module__ for cls in held} - {"ndops.runtime"}
    assert not [module for module in private if ".exporting." not in module]


def test_an_optimizer_still_tells_the_types_of_its_settings():
    assert typing.get_type_hints(optimizers.Adam)["beta1"] is float
    assert typing.get_type_hints(optimizers.RampSchedule)["steps"] is int


def test_a_new_process_opens_a_graph_without_the_libraries_of_any_format():
    g = ndops.Graph()
    g.cond(g.placeholder("x", ()) > 0, lambda: 1.0, lambda: 2.0).rename("y")
    script = (
        "import pickle, sys; print(pickle.load(sys.stdin.buffer)['y'].eval({'x': 1}), "
        "{'flatbuffers', 'onnx', 'google.protobuf'} & sys.modules.keys())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(g))
    assert printed.split() == [b"1.0", b"set()"]
