import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import Graph, base, nn, ops, random

FEEDS = {"x": np.arange(1.0, 65)}
NODES = {
    "no input": lambda graph, x: graph.apply(ops.RandomNormal(64))[0],
    "constant input": lambda graph, x: graph.apply(ops.RandomShuffle(FEEDS["x"]))[0],
    "shape from a tensor": lambda graph, x: random.uniform(base.size(x)),
    "dropout": lambda graph, x: nn.dropout(x, 0.5),
}


def built(node, seed=None):
    graph = Graph(seed=seed)
    x = graph.placeholder("x", (None,), np.float64)
    node(graph, x).rename("first")
    node(graph, x).rename("second")
    return graph


def runs(graph):
    """Two runs of two nodes."""
    return np.array([list(graph.run(FEEDS, ["first", "second"]).values()) for _ in range(2)])


@pytest.mark.parametrize("node", NODES.values(), ids=NODES)
def test_each_node_draws_afresh_on_each_run(node):
    assert len(np.unique(runs(built(node, seed=1)).reshape(4, -1), axis=0)) == 4


@pytest.mark.parametrize("node", NODES.values(), ids=NODES)
def test_the_graphs_seed_decides_every_run(node):
    expected = runs(built(node, seed=1))
    assert_array_equal(runs(built(node, seed=1)), expected)
    assert not np.array_equal(runs(built(node, seed=2)), expected)
    assert not np.array_equal(runs(built(node)), runs(built(node)))


def test_a_copy_goes_on_with_the_same_draws():
    graph = built(NODES["dropout"])
    runs(graph)
    assert_array_equal(runs(pickle.loads(pickle.dumps(graph))), runs(graph))


def test_a_gradient_repeats_the_mask_of_its_own_run():
    graph = built(NODES["dropout"], seed=1)
    slope = graph.gradient_variables(graph["first"], ["x"])["x"]
    for _ in range(3):
        output, gradient = graph.run(FEEDS, ["first", slope]).values()
        assert_array_equal(output, gradient * FEEDS["x"])
