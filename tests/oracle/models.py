"""Models that travel between ndops and Java. Graphs.java builds their twins."""

from pathlib import Path

import numpy as np

import ndops
from ndops import base, cnn, math, nn
from tests.support.draws import Draws

FOLDER = Path(__file__).parent / "models"
INPUT_SHAPES = {"mlp": (5, 4), "cnn": (2, 2, 5, 5), "loop": (3,)}


def feeds_of(model):
    return {"x": Draws(model).uniform(0.1, 1, *INPUT_SHAPES[model], dtype=np.float32)}


def gradients_of(model):
    return [] if model == "loop" else ["w1", "b1", "w2"]


def build(model):
    graph, draw = ndops.Graph(seed=0), Draws(f"{model} weights")

    def weights(name, *shape):
        return graph.variable(name, draw.normal(*shape, dtype=np.float32) / 2)

    if model == "loop":
        start, step = graph.placeholder("x", (3,)), graph.variable("step", np.float32(1))
        graph.while_loop(lambda x: math.reduce_sum(x) < 100, lambda x: x * 2 + step, start).rename(
            "y"
        )
        return graph
    x = graph.placeholder("x", (None, *INPUT_SHAPES[model][1:]))
    if model == "cnn":
        maps = cnn.conv2d(x, weights("w1", 3, 2, 2, 2), weights("b1", 2), padding_mode="same")
        features = base.reshape(cnn.maxpool2d(nn.relu(maps), 2, stride=2), (-1, 8))
    else:
        features = math.tanh(x @ weights("w1", 4, 8) + weights("b1", 8))
    y = nn.softmax(features @ weights("w2", 8, 3)).rename("y")
    graph.loss_variables = math.reduce_mean(math.log(y)).rename("loss")
    return graph
