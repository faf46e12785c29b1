import pickle

import numpy as np
import pytest

import ndops
from ndops import Graph, GraphError, base, math


@pytest.fixture(params=["built", "pickled", "saved"])
def travelled(request, tmp_path):
    def travel(graph):
        if request.param == "saved":
            graph.save(tmp_path / "graph.fb")
            return Graph.load(tmp_path / "graph.fb")
        return pickle.loads(pickle.dumps(graph)) if request.param == "pickled" else graph

    return travel


def test_cond_computes_only_the_branch_it_takes(travelled):
    graph = Graph()
    at = graph.placeholder("at", (), np.int64)
    picked, sign = graph.cond(at < 2, lambda: (base.gather([5.0, 6.0], at), 1), lambda: (0.5, -at))
    graph = travelled(graph)
    results = [list(graph.run({"at": n}, [picked.name, sign.name]).values()) for n in (1, 7)]
    assert results == [[6, 1], [0.5, -7]]


def test_gradients_pass_through_cond(travelled):
    graph = Graph()
    x, w = graph.placeholder("x", (2,), float), graph.variable("w", 3.0)
    graph.cond(
        x[0] > 0, lambda: graph.cond(x[1] > 0, lambda: x * x * w, lambda: x), lambda: -w * x
    ).rename("y")
    graph = travelled(graph)
    for feed, expected in [
        ([1, 2], [[6, 12], 5]),
        ([1, -2], [[1, 1], 0]),
        ([-1, 2], [[-3, -3], -1]),
    ]:
        assert [
            each.tolist() for each in graph.gradients({"x": feed}, "y", ["x", "w"]).values()
        ] == expected


def test_loops_nest_and_hold_conds(travelled):
    graph = Graph()
    n, bonus = graph.placeholder("n", (), np.int64), graph.placeholder("bonus", (), np.int64)

    def row(i, total):
        def cell(j, subtotal):
            return j + 1, graph.cond(j < 2, lambda: subtotal + i * j, lambda: subtotal + bonus)

        return i + 1, total + graph.while_loop(lambda j, _: j < i, cell, (0, 0))[1]

    graph.while_loop(lambda i, _: i < n, row, [0, 0])[1].rename("total")
    graph = travelled(graph)
    for count in (0, 1, 6):
        expected = sum(i * j if j < 2 else 100 for i in range(count) for j in range(i))
        assert graph.run({"n": count, "bonus": 100}, "total")["total"] == expected


def test_a_loop_in_a_branch_that_is_not_taken(travelled):
    graph = Graph()
    x = graph.placeholder("x", (), np.float32)
    graph.cond(
        x > 0, lambda: graph.while_loop(lambda v: v < 1000, lambda v: v + x, x), lambda: x
    ).rename("y")
    graph = travelled(graph)
    assert (graph["y"].shape, [graph.run({"x": x}, "y")["y"] for x in (0.25, -1)]) == (
        (),
        [1000, -1],
    )


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda g, x: g.cond(x > 0, lambda: x, lambda: x), "one boolean"),
        (lambda g, x: g.cond(True, lambda: x, lambda: (x, x)), "gives 1 values"),
        (lambda g, x: g.cond(True, lambda: x, lambda: x > 0), "float32, and the other bool"),
        (lambda g, x: g.while_loop(lambda v: v[0] < 1, lambda v: v[1:], x), "starts as"),
        (lambda g, x: g.while_loop(lambda v: v[0] < 1, lambda v: None, x), "returned None"),
    ],
)
def test_mistakes(mistake, words):
    graph = Graph()
    with pytest.raises(GraphError, match=words):
        mistake(graph, graph.placeholder("x", (2,)))
    assert not [each for each in graph if each.op and each.op.op_name in ("switch", "enter")]


def test_a_run_of_all_outputs_leaves_out_the_branch_not_taken():
    graph = Graph()
    x = graph.placeholder("x", ())
    graph.cond(x > 0, lambda: (math.exp(x).rename("aside"), x)[1], lambda: -x).rename("y")
    assert ["aside" in graph.run({"x": x}) for x in (1, -1)] == [True, False]


def test_what_lies_inside_cannot_be_run():
    graph = Graph()
    x = graph.placeholder("x", ())
    graph.while_loop(lambda v: v < 3, lambda v: (v + 1).rename("step"), x)
    graph.cond(x > 0, lambda: math.exp(x).rename("branch"), lambda: x)
    for name, words in (("step", "inside a loop"), ("branch", "did not take")):
        with pytest.raises(ndops.OpError, match=words):
            graph.run({"x": 0}, name)
