"""Random programs of nested branches and loops, against the same programs in plain Python."""

import pickle
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import Graph, base, lists, math
from ndops_runtime.ir.verifier import verify
from tests.support.files import as_java_would_save

pytestmark = pytest.mark.filterwarnings("ignore:node .* Java")


class Eager:
    """A Graph's control flow, on arrays."""

    def cond(self, predicate, if_true, if_false):
        return if_true() if predicate else if_false()

    def while_loop(self, condition, body, variables):
        while condition(*variables):
            variables = body(*variables)
        return variables


def program(seed, depth, with_lists):
    """A function from a control flow, vectors and a count to a further vector."""
    draw = random.Random(seed)
    kinds = ["arithmetic"]
    if depth:
        kinds += ["cond", "cond", "loop", "loop", "rows"]
        if with_lists:
            kinds.append("list")
    kind = draw.choice(kinds)
    first, second, third = (draw.randrange(99) for _ in range(3))
    parts = [program(draw.random(), depth - 1, with_lists) for _ in range(3 if depth else 0)]
    formula = draw.choice(
        [
            lambda a, b: math.tanh(a * b),
            lambda a, b: math.sin(a) + b / 2,
            lambda a, b: a[::-1] - math.reduce_mean(b),
            lambda a, b: b,
            lambda a, b: np.array([0.5, -0.25]) + 0 * a,
        ]
    )

    def run(flow, values, count):
        a, b = values[first % len(values)], values[second % len(values)]

        def part(at, *more, count=count):
            return parts[at](flow, [*more, *more, *values], count)

        if kind == "arithmetic":
            return formula(a, b)
        if kind == "cond":
            u, v = flow.cond(
                a[0] > b[1] + 0.0123, lambda: (part(0), a), lambda: (part(1), part(2, b))
            )
            return u + v if third % 2 else u
        if kind == "loop":
            _, u, v = flow.while_loop(
                lambda i, u, v: (i < count - third % 2) & (math.reduce_sum(u) < 2.345),
                lambda i, u, v: (i + 1, part(0, u, v, count=i), part(1, u) if third % 3 else u),
                (0, a, b),
            )
            return part(2, u, v)
        if kind == "rows":
            rows = base.stack((a, b, a * b), axis=third % 2)
            return flow.while_loop(
                lambda i, total: i < count,
                lambda i, total: (i + 1, part(0, total) + base.gather(rows, i, third % 2)),
                (0, b),
            )[1]
        _, items = flow.while_loop(
            lambda i, items: i < count,
            lambda i, items: (
                i + 1,
                lists.write_list(items, part(0, lists.read_list(items, i // 2)), i + 1),
            ),
            (0, lists.unstack_list(base.stack((a, b)))),
        )
        return math.reduce_mean(lists.stack_list(items), 0)

    return run


def built(function):
    graph = Graph()
    inputs = [graph.placeholder(name, (2,), np.float64) for name in "xw"]
    y = function(graph, inputs, graph.placeholder("count", (), np.int64))
    math.reduce_sum(math.sin(y) + 0 * inputs[0]).rename("loss")
    return graph


def central_differences(function, x):
    return np.array([function(x + step) - function(x - step) for step in 1e-6 * np.eye(2)]) / 2e-6


@pytest.mark.parametrize("seed", range(40))
def test_values_and_gradients_are_plain_pythons(seed, tmp_path):
    with_lists = seed % 2 == 1
    function = program(seed, 3, with_lists)
    graph, file = built(function), tmp_path / "graph.fb"
    graph.save(file)
    graphs = [graph, Graph.load(file), graph.subgraph(["loss", "w"])]
    if not with_lists:  # Java has none, so only ndops' own record holds them
        graphs.append(Graph.load(as_java_would_save(file)))
    with_slope = graph.copy()
    with_slope.gradient_variables("loss", ["x"])["x"].rename("slope")
    with_slope.save(file)
    sloped = [Graph.load(file), pickle.loads(pickle.dumps(with_slope))]
    for version in (*graphs, *sloped):
        verify(version.__ndops__)

    for count, (x, w) in enumerate(np.random.default_rng(seed).normal(size=(4, 2, 2))):

        def loss(x, w, count=count):
            return np.sin(function(Eager(), [x, w], count)).sum()

        by_x = central_differences(lambda x, w=w: loss(x, w), x)
        by_w = central_differences(lambda w, x=x: loss(x, w), w)
        for version in (*graphs, *sloped):
            feeds = {"x": x, "w": w} | ({"count": count} if "count" in version else {})
            if "slope" in version:
                assert_allclose(version.run(feeds, "slope")["slope"], by_x, atol=1e-6)
                continue
            assert_allclose(version.run(feeds, "loss")["loss"], loss(x, w), atol=1e-12)
            found = version.gradients(feeds, "loss", ["x", "w"])
            assert_allclose([found["x"], found["w"]], [by_x, by_w], atol=1e-6)


@pytest.mark.parametrize("seed", range(100, 120))
def test_second_derivatives(seed):
    graph = built(program(seed, 2, with_lists=True))
    bend = math.reduce_sum(graph.gradient_variables("loss", ["x"])["x"] * [1.0, -2.0])
    x, w = np.random.default_rng(seed).normal(size=(2, 2))
    expected = central_differences(
        lambda w: graph.run({"x": x, "w": w, "count": 3}, bend)[bend.name], w
    )
    found = graph.gradients({"x": x, "w": w, "count": 3}, bend, ["w"])["w"]
    assert_allclose(found, expected, atol=1e-6)
