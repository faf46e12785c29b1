"""replace_op, replace and subgraph."""

import functools
import itertools
import random
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks import edits
from ndops import Graph, GraphError, base, math, nn, ops, optimizers
from ndops_runtime.ir.verifier import verify
from tests.support.schemas import scraped

FEEDS = {"ids": [0, 0, 2]}


class Damped(ops.Gather):
    def __init__(self, x, indices, factor=0.5):
        super().__init__(x, indices)
        self.factor = factor

    def do_diff(self, grads):
        return {"x": super().do_diff(grads)["x"] * self.factor}


@pytest.fixture
def model():
    graph = Graph()
    table = graph.variable("table", np.arange(6.0).reshape(3, 2))
    rows = base.gather(table, graph.placeholder("ids", (None,), np.int64)).rename("rows")
    y = (rows @ graph.variable("w", [[1.0], [10.0]])).rename("y")
    graph.loss_variables = math.reduce_sum(y).rename("loss")
    graph.run(FEEDS), graph.gradients(FEEDS)  # plans that an edit must outdate
    yield graph
    verify(graph.__ndops__)


@pytest.mark.parametrize("old", [ops.Gather, "rows"])
def test_a_trained_model_gets_a_custom_op(model, old, tmp_path):
    model.fit([FEEDS], optimizer=optimizers.Adam())
    model.save(tmp_path / "model.fb")
    loaded = Graph.load(tmp_path / "model.fb")
    rows, before = loaded["rows"], loaded.gradients(FEEDS)["table"]
    assert loaded.replace_op(old, Damped) == 1
    assert (loaded["rows"], type(rows.op)) == (rows, Damped)
    assert_allclose(loaded.copy().gradients(FEEDS)["table"], before / 2)
    assert loaded.replace_op(ops.Gather, Damped) == 0  # a subclass is left alone
    assert loaded.replace_op(Damped, functools.partial(Damped, factor=3)) == 1
    assert_allclose(loaded.gradients(FEEDS)["table"], before * 3)


def test_load_points_to_replace_op(model, tmp_path):
    model.save(tmp_path / "model.fb")
    with pytest.warns(UserWarning, match=r"no custom op of the id 'gather'.*replace_op") as caught:
        Graph.load(tmp_path / "model.fb", custom_ops={"gather": Damped})
    assert caught[0].filename == __file__


def test_a_function_may_build_more_nodes_for_the_new_op(model):
    model.replace_op("rows", lambda x, indices: ops.Gather(x * 2, 2 - indices))
    assert model.run(FEEDS, "y")["y"].ravel().tolist() == [108, 108, 20]


def test_replace_lets_the_new_value_use_the_old(model):
    rows = model["rows"]
    model.replace("rows", math.square(rows) - rows)
    assert model.run(FEEDS, "y")["y"].ravel().tolist() == [0, 0, 212]
    assert model.gradients(FEEDS)["table"].tolist() == [[-2, 20], [0, 0], [7, 90]]
    assert [output.name for output in model.outputs] == ["loss"]


def test_replace_by_an_array_a_name_or_for_a_loss(model):
    model.replace("w", [[1], [0]])
    model.replace("loss", model["loss"] + 100)
    assert model.run(FEEDS, model.loss_variables) == {"add": 104}
    model.placeholder("fed", (None, 2), np.float64)
    model.replace("rows", "fed")
    assert model.run({"fed": [[7, 8]]}, "y")["y"] == 7


def test_shapes_that_an_edit_frees_are_freed_downstream():
    graph = Graph()
    x = graph.placeholder("x", (2,))
    y = graph.while_loop(lambda v: v[0] < 9, lambda v: v * 2, x + 1)
    graph.replace(x, graph.placeholder("any", (None,)))
    assert (y.shape, graph.run({"any": [1, 2, 3]}, y)[y.name].tolist()) == ((None,), [16, 24, 32])


def test_edits_reach_into_branches_and_loops():
    graph = Graph()
    x = graph.placeholder("x", (), np.float64)

    def body(i, v):
        return i + 1, graph.cond(i > 0, lambda: nn.relu(v * x).rename("inner"), lambda: v)

    graph.while_loop(lambda i, _: i < 3, body, (0, 1.0))[1].rename("y")
    results = [graph.run({"x": -2}, "y")["y"]]
    for edit in (
        lambda: graph.replace_op(ops.Relu, ops.Abs),
        lambda: graph.replace("x", x * 5),
        lambda: graph.replace("inner", graph["inner"] + graph.constant("late", 1.0) * 3),
    ):
        edit()
        verify(graph.__ndops__)
        results.append(graph.run({"x": -2}, "y")["y"])
    assert results == [0, 4, 100, 133]
    with pytest.raises(GraphError, match="cycle"):
        graph.replace("inner", graph["y"])
    assert graph.copy().gradients({"x": -2}, "y", "x")["x"] == -115


def test_a_linked_op_follows_an_edit(project):
    linked, graph = project.load(scraped("multiply", inputs="input y")), Graph()
    x = graph.placeholder("x", (), np.float64)
    y = linked.math.multiply(x, np.array(3.0))
    graph.replace(x, x + 1)
    assert (graph.run({"x": 1}, y)[y.name], type(y.op)) == (6, linked.ops.Multiply)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda g: g.replace("rows", np.zeros((3, 5))), "shape"),
        (lambda g: g.replace("w", g["table"]), "shape"),
        (lambda g: g.replace("w", g["ids"]), "dtype"),
        (lambda g: g.replace("table", g["rows"]), "cycle"),
        (lambda g: g.replace("y", "loss"), "shape"),
        (lambda g: g.replace("rows", Graph().placeholder("x")), "another graph"),
        (lambda g: g.replace("rows", "nothing"), "nothing named"),
        (lambda g: g.replace_op("rows", lambda x, indices: ops.Gather(x[:, :1], indices)), "shape"),
        (lambda g: g.replace_op("loss", lambda x: ops.Size(x + 1)), "dtype"),
        (lambda g: g.replace_op("loss", lambda x: ops.Moments(x)), "2 outputs"),
        (lambda g: g.replace_op("rows", ops.Exp), "does not take indices"),
        (lambda g: g.replace_op("loss", ops.Gather), "cannot be made from"),
        (lambda g: g.replace_op("loss", lambda x: x), "must return an op"),
        (lambda g: g.replace_op("w", Damped), "output of no op"),
        (lambda g: g.cond(True, lambda: g.replace("w", [[0], [0]]), int), "while a branch"),
    ],
)
def test_an_edit_that_does_not_fit_changes_nothing(model, edit, words):
    before, results = model.summary(), model.run(FEEDS)
    with pytest.raises(GraphError, match=words):
        edit(model)
    assert (model.summary(), model.copy().run(FEEDS)) == (before, results)


def test_a_value_that_the_graph_already_computes_from_the_old_one_is_a_cycle():
    graph = Graph()
    x = graph.placeholder("x", ())
    hidden = math.tanh(x)
    y = hidden + x
    for new in (hidden, hidden * 2, y):
        with pytest.raises(GraphError, match="cycle"):
            graph.replace(x, new)


def test_one_node_that_does_not_fit_stops_all():
    graph = Graph()
    first = graph.apply(ops.Gather(np.ones((2, 2)), [0]))[0]
    graph.apply(ops.Gather(np.ones((2, 2)), [0], axis=1))
    with pytest.raises(GraphError, match="does not take axis"):
        graph.replace_op(ops.Gather, Damped)
    assert type(first.op) is ops.Gather


def test_a_subgraph_holds_only_what_its_outputs_need(model):
    model.replace_op("rows", Damped)
    model.fit([FEEDS], optimizer=optimizers.SGD(0.0))
    head, trunk = model.subgraph(["y"], inputs=["rows"]), model.subgraph("rows")
    assert [(variable.name, variable.kind) for variable in head] == [
        ("rows", "placeholder"),
        ("w", "variable"),
        ("y", "output"),
    ]
    model["w"].value, model["rows"].op.factor = [[0], [0]], 9
    assert head.run(trunk.run(FEEDS))["y"].ravel().tolist() == [10, 10, 54]
    assert (trunk["rows"].op.factor, head["rows"].shape) == (0.5, (None, 2))
    with pytest.raises(GraphError, match="needs an optimizer"):
        model.subgraph("loss").fit([FEEDS])


def test_a_subgraph_drops_the_unneeded_parts_of_a_loop_and_keeps_its_draws():
    graph = Graph()
    x, other = graph.placeholder("x", (50,)), graph.placeholder("other", ())
    body = lambda i, v, w: (i + 1, nn.dropout(v, 0.9), w * other)  # noqa: E731
    graph.while_loop(lambda i, *_: i < 3, body, (0, x, other))[1].rename("y")
    part, feeds = graph.subgraph("y"), {"x": np.ones(50)}
    assert [placeholder.name for placeholder in part.placeholders] == ["x"]
    assert_allclose(part.run(feeds, "y")["y"], graph.run(feeds, "y")["y"])


def calls_of(edit, layers):
    net, calls = edits.network_for(edit, layers), itertools.count()
    sys.setprofile(lambda *_: next(calls))
    try:
        edit(net)
    finally:
        sys.setprofile(None)
    verify(net.graph.__ndops__)
    return next(calls)


@pytest.mark.parametrize("edit", edits.EDITS.values(), ids=lambda edit: edit.__name__)
def test_an_edit_costs_only_what_it_affects(edit):
    calls_of(edit, 2)  # loads the modules
    assert calls_of(edit, 200) < 11 * calls_of(edit, 20)


@pytest.mark.parametrize("seed", range(20))
def test_random_edits_keep_the_graph_in_order(seed):
    draw, g = random.Random(seed), Graph()
    values = [g.placeholder("x", (2,))]
    for _ in range(12):
        values.append(draw.choice(values) + draw.choice(values))
    for _ in range(12):
        old, other = draw.choice(values[1:]), draw.choice(values)
        new = other * 2
        before = g.summary(), list(g.__ndops__.top.nodes)
        try:
            if draw.random() < 0.5:
                g.replace(old, new)
            else:
                g.replace_op(old, lambda x, y, new=new: ops.Add(-x, y * new))
        except GraphError as error:
            assert "cycle" in str(error)
            assert (g.summary(), g.__ndops__.top.nodes) == before
        verify(g.__ndops__)


def test_the_lists_of_a_graph_follow_its_changes():
    g = Graph()
    first, fixed = g.variable("a", 1.0), g.constant("c", 1.0)
    before = g.variables
    assert g.constants["c"] is fixed and "c" not in before
    second = g.variable("b", 1.0)
    fixed.trainable = True
    first.rename("z")
    assert g.variables == (first, fixed, second) and before == (first,) and not g.constants
    assert g.variables["z"] is first and "a" not in g.variables and "b" not in before
    with pytest.raises(KeyError):
        before["b"]


def test_setting_a_weight_spares_a_state_that_was_read():
    g = Graph()
    weight = g.variable("w", 1.0)
    weight.value = 2
    arrays = g.__ndops__.state.arrays
    weight.value = 3
    assert (arrays[weight], weight.value) == (2, 3)


def test_a_subgraph_keeps_just_the_updates_that_need_no_further_feed():
    g = Graph()
    x, extra = g.placeholder("x", ()), g.placeholder("extra", ())
    kept, dropped, guarded = (g.constant(name, np.float32(0)) for name in ("a", "b", "c"))
    own, mixed = g.cond(x > 0, lambda: (x + 1, extra), lambda: (x, x))
    g.update(kept, own)
    g.update(dropped, mixed * 2)
    g.update(guarded, g.cond(extra > 0, lambda: x, lambda: -x))
    part = g.subgraph(x + kept + dropped + guarded)
    assert [target.name for target, _ in part.__ndops__.updates] == ["a"]
    assert "extra" not in part


def test_a_constant_reaches_the_nodes_that_a_branch_has_gained():
    g = Graph()
    x, first, second = g.placeholder("x", (6,)), g.constant("a", [2, 3]), g.constant("b", [2, 3])
    g.cond(x[0] > 0, lambda: x.reshape(first).rename("inner").sum(), lambda: x[0])
    first.value = [2, 3]
    g.replace_op("inner", lambda x, shape: ops.Reshape(x, second))
    first.value = [3, 2]
    with pytest.raises(GraphError, match="change the shape"):
        second.value = [3, 2]


def test_a_new_op_keeps_the_seed_that_it_does_not_take():
    g = Graph()
    y = nn.dropout(g.constant("x", np.ones(50)), 0.5)
    before = g.copy().run()
    g.replace_op(y, lambda x: ops.Dropout(x, 0.5))
    assert_allclose(y.eval(), before[y.name])


def test_a_subgraph_frees_the_shapes_that_rested_on_what_is_now_fed():
    g = Graph()
    g.constant("x", np.arange(6)).reshape(g.constant("sizes", [2, 3])).rename("y")
    part = g.subgraph("y", inputs="sizes")
    assert (g["y"].shape, part["y"].shape) == ((2, 3), (None, None))
    assert part.run({"sizes": [3, 2]})["y"].shape == (3, 2)
