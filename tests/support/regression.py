"""A line to fit, for the tests of training."""

import numpy as np

from ndops import Graph, math

from .draws import Draws

BATCHES = [{"x": x, "y": x @ [2, -1] + 0.5} for x in Draws("batches").normal(4, 16, 2)]


def regression():
    graph = Graph()
    x, y = graph.placeholder("x", (None, 2)), graph.placeholder("y", (None,))
    w, b = graph.variable("w", np.zeros(2, np.float32)), graph.variable("b", np.float32(0))
    math.reduce_mean((x @ w + b - y) ** 2).rename("loss")
    return graph
