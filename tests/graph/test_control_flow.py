import pickle
import tracemalloc

import numpy as np
import pytest

import ndops
from ndops import Graph, GraphError, base, lists, math, nn, ops
from ndops.testing import check_gradient
from ndops_runtime.ir.verifier import verify
from tests.support.files import as_java_would_save

pytestmark = pytest.mark.filterwarnings("ignore:node .* Java")


@pytest.fixture(params=["built", "pickled", "saved", "as frames"])
def travelled(request, tmp_path):
    def travel(graph):
        if request.param in ("saved", "as frames"):
            graph.save(file := tmp_path / "graph.fb")
            return Graph.load(file if request.param == "saved" else as_java_would_save(file))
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
            gradient.tolist() for gradient in graph.gradients({"x": feed}, "y", ["x", "w"]).values()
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
    x = graph.placeholder("x", (1,), np.float32)
    graph.cond(
        x > 0, lambda: graph.while_loop(lambda v: v < 1000, lambda v: v + x, x), lambda: x
    ).rename("y")
    graph = travelled(graph)
    assert (graph["y"].shape, [graph.run({"x": [x]}, "y")["y"] for x in (0.25, -1)]) == (
        (1,),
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
    assert not [variable for variable in graph if variable.block.depth]
    verify(graph.__ndops__)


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


def test_outputs_are_only_the_users_values():
    graph = Graph()
    x = graph.placeholder("x", ())
    y = graph.cond(x > 0, lambda: (math.exp(x), x * 2)[1], lambda: -x).rename("y")
    graph.while_loop(lambda v: v < 9, lambda v: (math.log(v), v + 1)[1], y).rename("z")
    graph.gradient_variables("z", "x")["x"].rename("slope")
    assert graph.run({"x": -1}, graph.outputs) == {"slope": -1}


class Watched(ops.Identity):
    calls = 0

    def compute(self, x):
        Watched.calls += 1
        return x


@pytest.mark.parametrize("trips", [0, 3])
def test_a_body_runs_once_a_trip_even_where_it_reads_no_loop_variable(trips, monkeypatch):
    monkeypatch.setattr(Watched, "calls", 0)
    graph = Graph()
    n = graph.placeholder("n", (), np.int64)
    end = graph.while_loop(lambda i: i < n, lambda i: i + graph.apply(Watched(1))[0], 0)
    untaken = graph.cond(n < 0, lambda: graph.apply(Watched(1))[0], lambda: 0)
    assert list(graph.run({"n": trips}, [end, untaken]).values()) == [trips, 0]
    assert Watched.calls == trips


def test_only_the_needed_outputs_of_a_branch_or_loop_are_computed():
    graph = Graph()
    x, unfed = graph.placeholder("x", ()), graph.placeholder("unfed", ())
    picked, _ = graph.cond(x > 0, lambda: (x, unfed), lambda: (-x, unfed * 2))
    grown, _ = graph.while_loop(lambda a, b: a < 5, lambda a, b: (a * 2, b + unfed), (picked, x))
    assert graph.run({"x": -1}, grown)[grown.name] == 8


def test_an_assert_in_a_loop_runs_with_the_whole_graph():
    graph = Graph()
    n = graph.placeholder("n", (), np.int64)
    graph.while_loop(lambda i: i < n, lambda i: (base.assert_true(i < 3), i + 1)[1], 0).rename("y")
    assert graph.run({"n": 3}) == {"y": 3}
    with pytest.raises(ndops.OpError, match="Assert"):
        graph.run({"n": 4})


def test_memory_is_freed_inside_branches_and_loops():
    def chain(y):
        for _ in range(10):
            y = math.tanh(y)
        return y

    graph, size = Graph(), 2**18
    x = chain(graph.placeholder("x", (size,), np.float64))
    _, y = graph.while_loop(
        lambda i, y: i < 3,
        lambda i, y: (i + 1, chain(graph.cond(i > 0, lambda: chain(y), lambda: -y))),
        (0, x),
    )
    y, feeds = chain(y), {"x": np.ones(size)}
    graph.run(feeds, y)
    tracemalloc.start()
    graph.run(feeds, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.2 * 8 * size  # an input and an output


def dropping(graph, x):
    def row(i, x):
        cell = lambda j, x: (j + 1, nn.dropout(x, 0.8) ** 2)  # noqa: E731
        return i + 1, graph.while_loop(lambda j, _: j < 2, cell, (0, nn.dropout(x, 0.8)))[1]

    return graph.while_loop(lambda i, _: i < 2, row, (0, x))[1]


def test_each_trip_draws_afresh():
    graph = Graph(seed=1)
    y = dropping(graph, graph.constant("x", np.ones(20_000)))
    assert np.mean(graph.run({}, y)[y.name] != 0) == pytest.approx(0.8**6, abs=0.02)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_backward_loop_repeats_the_draws(order):
    check_gradient(lambda x: dropping(x.graph, x), np.linspace(0.5, 0.6, 30), order=order)


def test_a_loop_variable_that_the_loss_does_not_need_may_have_no_gradient():
    class Opaque(ops.Exp):
        do_diff = ndops.Op.do_diff

    def function(x):
        body = lambda y, measure: (y * x, Opaque(y).output_variable())  # noqa: E731
        return x.graph.while_loop(lambda _, measure: measure < 50, body, (x, 0.0))[0]

    check_gradient(function, 1.3)
    with pytest.raises(
        ndops.MissingGradientError, match=r"node '.*exp'.*built at .*test_control_flow"
    ):
        check_gradient(
            lambda x: x.graph.while_loop(lambda y: y < 9, lambda y: Opaque(y).output_variable(), x),
            1.0,
        )


def test_a_gradient_inside_a_loop(travelled):
    graph = Graph()
    target = graph.placeholder("target", (), np.float64)

    def newton(x):
        error = x * x - target
        return x - error / graph.gradient_variables(error, [x])[x.name]

    graph.while_loop(lambda x: abs(x * x - target) > 1e-12, newton, 1.0).rename("root")
    graph = travelled(graph)
    assert graph.run({"target": 9}, "root")["root"] == pytest.approx(3)
    assert graph.gradients({"target": 9}, "root", "target")["target"] == pytest.approx(1 / 6)


def test_a_branchs_value_can_be_used_where_the_branch_was_taken(travelled):
    graph, inside = Graph(), []
    x = graph.placeholder("x", (), np.float64)
    y = graph.cond(
        x > 0, lambda: inside.append((x * x).rename("square")) or inside[0] * 3, lambda: x
    )
    (inside[0] + 1).rename("beside")
    (inside[0] + y).rename("after")
    graph.cond(x > 0, lambda: inside[0] * y, lambda: y).rename("again")
    graph = travelled(graph)
    assert graph.run({"x": 2}, ["beside", "after", "again"]) == {
        "beside": 5,
        "after": 16,
        "again": 48,
    }
    assert [graph.gradients({"x": x}, "again", "x")["x"] for x in (2, -2)] == [96, 1]
    assert graph.gradients({"x": 2}, "after", "square") == {"square": 4}
    with pytest.raises(GraphError, match="lies in a branch that this run did not take"):
        graph.run({"x": -2}, "beside")


def nested_conds(graph, x, depth):
    if not depth:
        return x * x
    return graph.cond(x > 0, lambda: nested_conds(graph, x, depth - 1), lambda: x)


def nested_loops(graph, x, depth):
    if not depth:
        return x * x
    body = lambda i, x: (i + 1, nested_loops(graph, x, depth - 1))  # noqa: E731
    return graph.while_loop(lambda i, _: i < 1, body, (0, x))[1]


@pytest.mark.parametrize(("nested", "limit"), [(nested_conds, 90), (nested_loops, 18)])
def test_nesting_works_up_to_its_limit_and_is_refused_past_it(nested, limit, tmp_path):
    graph = Graph()
    x = graph.placeholder("x", (), np.float64)
    for depth in (limit + 1, 5000):
        with pytest.raises(GraphError, match=f"at most {limit}"):
            nested(graph, x, depth)
    nested(graph, x, limit).rename("y")
    graph.copy().subgraph("y").save(tmp_path / "deep.fb")
    assert Graph.load(tmp_path / "deep.fb").gradients({"x": 3}, "y", "x") == {"x": 6}


def test_the_gradient_of_a_row_read_in_a_loop_makes_no_whole_tensor_each_trip(monkeypatch):
    def summed(xs):
        body = lambda t, total: (t + 1, total * xs[t] + xs[:, t])  # noqa: E731
        return xs.graph.while_loop(lambda t, _: t < 3, body, (0, np.ones(3)))[1]

    monkeypatch.delattr(ops.Gather, "do_diff")
    check_gradient(summed, np.arange(9.0).reshape(3, 3) / 9, order=2)


def test_a_recurrent_network_learns_to_remember_its_first_input():
    draw, graph = np.random.default_rng(0), Graph()
    xs = graph.placeholder("xs", (None, None, 1), np.float64)
    into, across, out = (
        graph.variable(name, draw.normal(size=shape) / 3)
        for name, shape in (("into", (1, 8)), ("across", (8, 8)), ("out", (8, 1)))
    )
    inputs = xs @ into

    def step(t, state, guesses):
        state = math.tanh(inputs[t] + state @ across)
        return t + 1, state, lists.write_list(guesses, state @ out, t)

    empty = graph.apply(ops.CreateList(dtype=np.float64))[0]
    *_, guesses = graph.while_loop(
        lambda t, *_: t < base.shape_of(xs)[0], step, (0, base.zeros_like(inputs[0]), empty)
    )
    loss = math.reduce_mean((lists.stack_list(guesses) - xs[0]) ** 2)
    batches = [{"xs": draw.choice([-1.0, 1.0], (3 + at % 3, 32, 1))} for at in range(30)]
    history = graph.fit(batches, loss=loss, optimizer=ndops.optimizers.Adam(0.02), epochs=5)
    assert history[0] > 0.3 > 0.01 > history[-1]


def test_a_bad_condition_is_refused_before_a_branch_is_built():
    graph = Graph()
    with pytest.raises(GraphError, match="a condition must be one boolean"):
        graph.cond(graph.placeholder("x", (2,)) > 0, pytest.fail, pytest.fail)
