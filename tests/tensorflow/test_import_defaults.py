"""A value of a GraphDef that is fed or set has an effect, or else that is refused."""

import pickle

import numpy as np
import pytest

import ndops
from tests.tensorflow.support import constant, from_text, node, placeholder

X = np.float32([[1, 2, 3], [4, 5, 6]])
AS_FLOAT = node("f", "Cast", "n", DstT="type: DT_FLOAT")
USES = {
    "factor": (2, 3, AS_FLOAT + node("y", "Mul", "x", "f"), lambda n: X * n),
    "axis": (0, 1, node("y", "Sum", "x", "n"), X.sum),
    "shape": ([3, 2], [1, 6], node("y", "Reshape", "x", "n"), X.reshape),
    "size": (
        [3, 2],
        [1, 6],
        node("r", "Reshape", "x", "n") + node("y", "Shape", "r"),
        lambda n: n,
    ),
}


def copies_of(graph, folder):
    graph.save(folder / "graph.fb", java="ignore")
    return [graph, ndops.Graph.load(folder / "graph.fb"), pickle.loads(pickle.dumps(graph))]


@pytest.mark.parametrize(("default", "other", "use", "wanted"), USES.values(), ids=USES)
def test_a_placeholder_with_a_default_can_be_fed(default, other, use, wanted, tmp_path):
    nodes = constant("d", default, "DT_INT32"), node("n", "PlaceholderWithDefault", "d")
    for g in copies_of(from_text(tmp_path, placeholder("x"), *nodes, use), tmp_path):
        np.testing.assert_array_equal(g["y"].eval({"x": X}), wanted(default))
        fed = g.subgraph("y", inputs="n")["y"].eval({"x": X, "n": other})
        np.testing.assert_array_equal(fed, wanted(other))


def test_a_default_serves_where_a_constant_is_needed(tmp_path):
    nodes = constant("d", [0], "DT_INT32"), node("n", "PlaceholderWithDefault", "d")
    g = from_text(tmp_path, constant("x", X), *nodes, node("y", "UniqueV2", "x", "n"))
    np.testing.assert_array_equal(g["y"].eval(), X)
    with pytest.raises(ndops.GraphError, match="cannot be fed"):
        g.subgraph("y", inputs="n")


@pytest.mark.parametrize(("value", "other", "use", "wanted"), USES.values(), ids=USES)
def test_a_folded_constant_is_neither_set_nor_fed(value, other, use, wanted, tmp_path):
    imported = from_text(tmp_path, placeholder("x"), constant("n", value, "DT_INT32"), use)
    for g in copies_of(imported, tmp_path):
        g["n"].value = value
        with pytest.raises(ndops.GraphError, match="'n' cannot be set"):
            g["n"].value = other
        with pytest.raises(ndops.GraphError, match="cannot be fed"):
            g.subgraph("y", inputs="n")
        np.testing.assert_array_equal(g["y"].eval({"x": X}), wanted(value))


def test_a_constant_that_is_only_data_can_be_set(tmp_path):
    nodes = placeholder("x", "DT_INT32"), constant("n", 2, "DT_INT32"), node("y", "Mul", "x", "n")
    g = from_text(tmp_path, *nodes)
    g["n"].value = 5
    assert g["y"].eval({"x": 3}) == 15
