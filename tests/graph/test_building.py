"""Making a graph, running it, and looking at it."""

import concurrent.futures
import copy
import gc
import inspect
import multiprocessing
import pickle
import weakref
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndops
from ndops import Graph, GraphError, OpError, base, math, nn, ops

X = np.arange(24.0).reshape(2, 3, 4)


@pytest.fixture
def model():
    graph = Graph()
    x = graph.placeholder("x", shape=(None, 3), dtype=np.float32)
    w = graph.variable("w", np.eye(3, 2, dtype=np.float32))
    nn.softmax(x @ w + graph.constant("c", np.float32([0, 1]))).rename("y")
    return graph


def test_a_graph_knows_its_parts(model):
    y = model["y"]
    assert (y.shape, y.dtype, type(y.op), y.graph) == ((None, 2), np.float32, ops.Softmax, model)
    parts = (
        model.placeholders,
        model.variables,
        model.constants,
        model.outputs,
        model.loss_variables,
    )
    assert [[variable.name for variable in part] for part in parts] == [
        ["x"],
        ["w"],
        ["c"],
        ["y"],
        [],
    ]
    assert "w" in model.variables and model.variables["w"] is model["w"]
    assert_allclose(model.run({"x": [[1, 0, 0]]})["y"], [[0.5, 0.5]])


@pytest.mark.parametrize(
    "formula",
    [
        lambda v: 1 - v * 2 + X / (v + 1) - 3 / (1 + v),
        lambda v: abs(-v) ** 2 + 2**v,
        lambda v: X.mT @ v + (v @ X.mT)[:, :1, :1],
        lambda v: (v > 3) * 1.0 + (v <= X) + (5 < v) + (v >= 7),  # noqa: SIM300
        lambda v: v // 5 + v % -4 + 7 // (v + 1) + 7 % (v + 1),
        lambda v: (~(v > 3) | (v > 9) & (X < 20) ^ (v < 15)) * 1.0,
        lambda v: ~base.cast(v, np.int32) & 12 | 1 ^ base.cast(v, np.int32),
        lambda v: v.T,
        lambda v: v[1],
        lambda v: v[-1, ::-1, 1:-1],
        lambda v: v[None, ..., 0],
        lambda v: v[0, 1, 2],
        lambda v: v[:, [2, 0]],
        lambda v: v[5:, ::2],
        lambda v: v[()],
    ],
)
def test_operators_and_subscripts_are_numpys(formula):
    graph = Graph()
    result = formula(graph.placeholder("v", X.shape, X.dtype))
    assert result.shape == formula(X).shape
    assert_allclose(graph.run({"v": X}, result)[result.name], formula(X))


def test_an_option_may_be_a_variable():
    graph = Graph()
    shift, axis = (graph.placeholder(name, (), np.int64) for name in ("shift", "axis"))
    rolled, sums = base.roll(X, shift, 1), math.reduce_sum(X, axis)
    assert (rolled.shape, sums.shape) == (X.shape, (None, None))
    assert math.reduce_sum(X, graph.constant("one", 1)).shape == (2, 4)
    results = graph.run({shift: 2, axis: -1}, [rolled, sums])
    assert_array_equal(results[rolled.name], np.roll(X, 2, 1))
    assert_array_equal(results[sums.name], X.sum(-1))


def test_apply_and_output_variables_give_the_same_node_each_time(model):
    op = ops.TopK(model["y"], 1)
    assert op.output_variables() == model.apply(op) and op.output_variables()[0].op is op
    (numbers,) = model.apply(ops.Range(3))
    assert model.run({}, numbers)["range"].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda g: g["x"] @ np.ones((4, 2)), "matmul: .*3 and 4"),
        (lambda g: g["x"] + g["w"], "do not broadcast"),
        (lambda g: nn.softmax(g["x"], axis=2), "axis 2 is out of range"),
        (lambda g: nn.softmax(g["x"], axis=g["c"]), "axis: cannot be a Variable"),
        (lambda g: g["x"][:, 3], "index 3 is out of range"),
        (lambda g: g["x"] + Graph().constant("c", 1.0), "another graph"),
        (lambda g: g.constant("w", 1), "already has"),
        (lambda g: g["y"].rename("x"), "already has"),
        (lambda g: g.run({}, "y"), "need a feed for 'x'"),
        (lambda g: g.run({"xx": 1}, "y"), "did you mean 'x'"),
        (lambda g: g.run({"w": 1}, "y"), "only placeholders"),
        (lambda g: g.placeholder("z", 3), "must be a sequence"),
        (lambda g: g.run({"x": np.ones((2, 4))}), r"feed 'x': expected shape \(None, 3\)"),
        (lambda g: g.run({"x": np.ones((2, 3), int)}), "feed 'x': expected float32, got int64"),
        (lambda g: setattr(g["w"], "value", [1.0]), "expected shape"),
        (lambda g: g["y"].value, "holds no value"),
        (lambda g: ndops.execute(ops.Exp(g["x"])), "run their graph"),
        (lambda g: ops.Exp(1.0).output_variable(), "belongs to no graph"),
    ],
)
def test_a_mistake_fails_at_once_and_changes_nothing(model, mistake, words):
    before = model.summary()
    with pytest.raises(OpError, match=words):
        mistake(model)
    assert model.summary() == before


@pytest.mark.parametrize("use", [bool, list, np.asarray])
def test_a_variable_is_no_value(model, use):
    with pytest.raises(TypeError, match="has no value until"):
        use(model["y"])


def test_a_failure_in_a_run_names_its_node():
    graph = Graph()
    math.exp(base.gather([1.0], graph.placeholder("at", (), np.int64) + 1).rename("picked"))
    line = inspect.currentframe().f_lineno - 1
    for runnable in (graph, graph.copy(), graph.subgraph("exp")):
        with pytest.raises(OpError, match=r"node 'picked': gather: .*holds 5") as failure:
            runnable.run({"at": 4})
        assert str(failure.value).endswith(f"built at {__file__}:{line})")


def test_nothing_shares_memory_with_the_graph():
    graph, array = Graph(), np.zeros(2)
    w, x = graph.variable("w", array), graph.placeholder("x", (2,), float)
    total = w + array
    outputs = [w, w[::-1], x, total, total[:]]
    array += 1
    results = list(graph.run({x: array}, outputs).values())
    for result in (*results, w.value):
        result += 1
    assert [held[0] for held in (*results, w.value, array)] == [1, 1, 2, 1, 1, 0, 1]


def test_a_constant_can_be_set_unless_a_shape_rests_on_it():
    graph = Graph()
    shift, shape = graph.constant("shift", 0), graph.constant("shape", [2, 2])
    result = base.reshape(base.roll([1, 2, 3, 4], shift), shape)
    graph.run()
    shift.value = 1
    with pytest.raises(GraphError, match="would change the shape"):
        shape.value = [4, 1]
    assert graph.run()[result.name].tolist() == [[4, 1], [2, 3]]


def test_run_computes_only_what_is_needed_and_frees_the_rest():
    alive = []

    class Watched(ops.Exp):
        def compute(self, x):
            assert sum(reference() is not None for reference in alive) <= 1
            result = x + 1
            alive.append(weakref.ref(result))
            return result

    graph = Graph()
    chain = [graph.constant("start", [0.0])]
    for _ in range(6):
        chain.append(Watched(chain[-1]).output_variable())
    math.exp(graph.placeholder("unfed"))
    assert graph.run({}, chain[4])[chain[4].name] == 4 == len(alive)


def test_a_plan_is_made_once_for_a_set_of_outputs(model, monkeypatch):
    model.run({"x": [[1, 2, 3]]}, ["y"])
    monkeypatch.setattr("ndops_runtime.execution.plan.Compiler", None)
    model["w"].value = np.zeros((3, 2))
    assert_allclose(
        model.run({"x": [[1, 2, 3]]}, [model["y"]])["y"], nn.softmax([[0, 1]]), rtol=1e-6
    )


def test_a_chain_of_100_000_nodes():
    graph = Graph()
    y = graph.placeholder("x", (1,), np.float64)
    for _ in range(100_000):
        y = ops.Neg(y).output_variable()
    assert pickle.loads(pickle.dumps(graph)).run({"x": [2.0]}, y.name)[y.name] == 2


def test_threads_and_processes_give_the_same_results(model):
    feeds = [{"x": np.full((50, 3), n, np.float32) * [1, 2, 3]} for n in np.linspace(0, 1, 16)]
    reference = copy.copy(model)
    expected = [(reference.run(feed)["y"], reference.gradients(feed, "add")["w"]) for feed in feeds]
    processes = concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    for pool in (concurrent.futures.ThreadPoolExecutor(8), processes):
        with pool:
            runs = pool.map(model.run, feeds), pool.map(model.gradients, feeds, ["add"] * 16)
            for outputs, gradients, (y, w) in zip(*runs, expected, strict=True):
                assert_array_equal(outputs["y"], y)
                assert_array_equal(gradients["w"], w)


def test_summary_and_pictures(model):
    model["y"].rename('<y> "quoted"')
    rows = [line.split() for line in model.summary().splitlines()]
    assert ["matmul", "Matmul", "float32[None,", "2]", "x,", "w"] in rows
    assert model.to_dot().count("->") == 5 and r"<y> \"quoted\"" in model.to_dot()
    assert '<y> "quoted"' in ElementTree.fromstring(model._repr_svg_()).itertext()


def test_plans_and_their_gradient_nodes_do_not_pile_up():
    def live_nodes():
        gc.collect()
        return sum(type(tracked).__name__ in ("Plan", "Node") for tracked in gc.get_objects())

    graph = Graph()
    losses = [graph.variable(f"w{at}", 1.0) * at for at in range(300)]
    counts = []
    for some in (losses[:150], losses[150:]):
        for loss in some:
            graph.gradients({}, loss, loss.op.arguments["x"])
        counts.append(live_nodes())
    assert counts[1] <= counts[0]


def test_equality_is_a_mask_where_a_tensor_is_wanted():
    graph = Graph()
    ids, x = graph.placeholder("ids", (None,), np.int64), graph.placeholder("x", (None,))
    masks = {
        "product": x * (ids != 0),
        "both": (ids == ids) & ~(np.array([7, 7]) == ids),
        "chosen": base.select(ids == 0, x, -x),
        "itself": x == [1, 5],
        "joined": base.concat((ids == 7, ids != 7)),
        "branch": graph.cond(ids[0] == 7, lambda: 1, lambda: 2),
    }
    results = graph.run({"ids": [7, 0], "x": [1, 2]}, masks.values())
    assert [mask.tolist() for mask in results.values()] == [
        [1, 0],
        [False, True],
        [-1, 2],
        [True, False],
        [True, False, False, True],
        1,
    ]
    assert (ids == 0).rename("padding") is graph["padding"]


def test_equality_is_identity_where_a_truth_is_wanted(model):
    x, w, before = model["x"], model["w"], model.summary()
    assert [bool(comparison) for comparison in (x == x, x == w, x != w)] == [1, 0, 1]
    for comparison in (x == 0, x != 0, 0.5 == x, x == np.ones(3), x == [1, 2, 3]):  # noqa: SIM300
        with pytest.raises(TypeError, match="cannot be true or false"):
            bool(comparison)
    assert x in [w, x] and w not in (x, None, "w") and {x: 1, w: 2}[w] == 2
    assert [x, w].index(w) == 1 and repr(x == w) and (x == 0) not in [x, w == 0]
    assert model.summary() == before


@pytest.mark.parametrize(
    "formula",
    [
        lambda v: v.reshape(-1, 2, 3).sum(axis=1).astype(np.float64).mean(axis=0),
        lambda v: v.reshape((4, -1)).max(0, keepdims=True) - v.min(),
        lambda v: v.reshape(24).sum(()),
        lambda v: v.transpose(),
        lambda v: v.transpose(1, -1, 0).transpose((2, 0, 1)),
        lambda v: (v * 9).astype(np.uint8).sum((0, -1)),
        lambda v: (v > 4).sum(keepdims=True),
        lambda v: v.astype("int16").mean(-1),
        lambda v: v.reshape((v > 20).sum(), -1),
        lambda v: np.sum(v, 1) + np.mean(v, axis=1, dtype=np.float32) + np.max(v),
    ],
)
def test_methods_are_numpys(formula):
    result = formula(Graph().placeholder("v", X.shape, X.dtype))
    assert_array_equal(result.eval({"v": X}), formula(X), strict=True)


def test_a_profile_has_each_node_that_ran():
    graph = Graph()
    x = graph.placeholder("x", (1000,))
    graph.while_loop(lambda v: v[0] < 8, lambda v: (v * 2).rename("doubled"), x)
    graph.cond(x[0] > 0, lambda: x, lambda: (-x).rename("untaken"))
    profile = graph.profile({"x": np.ones(1000)})
    rows = {row.name: row for row in profile}
    assert (rows["doubled"].calls, rows["doubled"].bytes, rows["less"].calls) == (3, 4000, 4)
    assert "untaken" not in rows and profile[0].seconds == max(row.seconds for row in profile) > 0
    assert ["doubled", "Multiply", "3"] in [line.split()[:3] for line in str(profile).splitlines()]


def test_a_free_size_may_have_a_name():
    graph = Graph()
    assert graph.placeholder("x", ("batch", 3)).shape == (None, 3)
    assert list(graph.copy().subgraph("x").__ndops__.size_names.values()) == [("batch", None)]
