"""Models that Java wrote, extended and renamed in ndops, and names that Java is apt to misread."""

import numpy as np

from ndops import Graph, base, math, nn, ops

from .. import models
from .generating import Case


def _loaded(name):
    return Graph.load(models.FOLDER / f"java_{name}.fb"), models.feeds_of(name)


def _case(label, graph, feeds, outputs):
    gradients = graph.gradients(feeds) if graph.loss_variables else {}
    return Case(label, graph, feeds, graph.run(feeds, outputs), gradients)


def with_old_names_taken_by_new_nodes():
    graph, feeds = _loaded("mlp")
    outputs = []
    for old in [value for value in graph if value.op is not None]:
        name = old.name
        old.rename(f"old/{name}")
        outputs += [old, math.tanh(old * 2).rename(name)]
    return _case("taken names", graph, feeds, outputs)


def with_names_that_end_in_a_number():
    graph, feeds = _loaded("cnn")
    graph["x"].rename("images:0")
    graph["w2"].rename("dense/kernel:0")
    first, second = base.split(graph["y"].rename("softmax:0"), 2)
    outputs = [graph["softmax:0"], first.rename("half:1"), second.rename("half"), first + second]
    return _case("numbered names", graph, {"images:0": feeds["x"]}, outputs)


def with_a_loop_after_its_loop():
    graph, feeds = _loaded("loop")
    step = graph["y"].rename("step:0")
    count, total = graph.while_loop(lambda n, _: n < 2, lambda n, x: (n + 1, x + step), (0, step))
    return _case("two loops", graph, feeds, [count, total.rename("y")])


def with_a_new_head_on_a_frozen_layer():
    class Rows(ops.Gather):
        """Java runs the stock op in its place."""

    graph, feeds = _loaded("mlp")
    graph["w1"].trainable = False
    head = graph.variable("head", np.float32(np.arange(6).reshape(3, 2)))
    rows = Rows(nn.mish(graph["y"][None] @ head), [[1], [3]], axis=-2).output_variable()
    graph.loss_variables = math.square(rows)
    return _case("new head", graph, feeds, [rows])


EDITS = (
    with_old_names_taken_by_new_nodes,
    with_names_that_end_in_a_number,
    with_a_loop_after_its_loop,
    with_a_new_head_on_a_frozen_layer,
)
