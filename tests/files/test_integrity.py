"""What save accepts, load opens, in little memory; and no damage goes unseen."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import Graph, GraphError, OpError, base, nn, ops, optimizers
from ndops_runtime.formats.samediff.tables import read_graph

pytestmark = pytest.mark.filterwarnings("ignore:node .* Java")
STRINGS = np.dtypes.StringDType


def test_every_changed_byte_and_every_cut_is_noticed(project):
    graph = Graph()
    nn.leaky_relu(graph.constant("c", [-1.0]), alpha=0.25).rename("y")
    graph.save("graph.fb")
    whole = Path("graph.fb").read_bytes()
    for at in range(len(whole)):
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]):
            with pytest.raises(OpError, match="damaged"):
                Graph.load(project.write("changed.fb", data))


@pytest.mark.parametrize(
    "array",
    [
        np.array(["a"] * 5000 + ["x" * 5000]),
        np.array([["größe", ""], ["名", "x"]], STRINGS()),
        np.array("one", STRINGS()),
        np.ones((1,) * 40 + (2,)),
        np.array([[1 + 2j, -3j]], np.complex64),
        np.array(1 + 2j),
        np.zeros((0, 2), complex),
        np.zeros((0, 3), "U1"),
        np.uint64([2**64 - 1]),
    ],
    ids=lambda array: f"{array.dtype}{array.shape[:2]}",
)
def test_unusual_arrays_come_back(project, array):
    graph = Graph()
    base.identity(graph.constant("c", array)).rename("y")
    base.identity(graph.placeholder("x", array.shape, array.dtype)).rename("z")
    graph.save("graph.fb")
    for result in Graph.load("graph.fb").run({"x": array}, ["y", "z"]).values():
        assert_array_equal(result, array, strict=True)


@pytest.mark.parametrize(
    "array",
    [
        np.array([b"bytes"]),
        np.array(["2026-01-01"], "datetime64[D]"),
        np.array(["\ud800"]),
        np.array(["ends in\0"], STRINGS()),
        np.array(["a", None], STRINGS(na_object=None)),
    ],
    ids=lambda array: str(array.dtype),
)
def test_what_a_file_cannot_hold_is_refused_by_name(project, array):
    graph = Graph()
    graph.constant("odd", array)
    with pytest.raises(GraphError, match="cannot save <Variable 'odd'"):
        graph.save("graph.fb")
    assert not project.snapshot(".")


def test_an_op_that_could_not_be_loaded_is_not_saved(project):
    class Unloadable(ops.Exp):
        def get_config(self):
            return {"when": {1, 2}}

        from_config = classmethod(lambda cls, config, x: cls(x))

    graph = Graph()
    Unloadable(graph.placeholder("x")).output_variable()
    with pytest.raises(GraphError, match="must return JSON"):
        graph.save("graph.fb")


def extra_memory(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_saving_copies_no_weight_and_loading_holds_each_once(project):
    graph, size = Graph(), 2**23
    w = graph.variable("w", np.ones(size // 8))
    graph.fit([{}], loss=w * w, optimizer=optimizers.Momentum())
    graph.save("graph.fb"), Graph.load("graph.fb")  # imports are no part of it
    assert extra_memory(lambda: graph.save("graph.fb"))[1] < 0.1 * size
    loaded, peak = extra_memory(lambda: Graph.load("graph.fb"))
    assert peak < 1.1 * 2 * size  # the weight, and its momentum
    assert_array_equal(loaded["w"].value, w.value)
    stored = read_graph(Path("graph.fb").read_bytes())["variables"][0]["ndarray"]["buffer"]
    assert stored.start % 4 == 0  # as FlatBuffers wants of a vector
