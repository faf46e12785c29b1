"""Freezing, g.training, updates, callbacks, and steps that never spoil a model."""

import pickle
import threading

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import Graph, GraphError, base, math, nn, optimizers
from ndops.callbacks import Checkpoint, EarlyStopping
from ndops.optimizers import SGD, Adam
from tests.support.regression import BATCHES, regression
from tests.support.schemas import ROOT

pytestmark = pytest.mark.filterwarnings("ignore:.*Java")


def saved(graph):
    graph.save("graph.fb")
    return Graph.load("graph.fb")


TRAVELS = [Graph.copy, saved, lambda graph: pickle.loads(pickle.dumps(graph))]


def sloped(slopes, dtype=np.float64):
    """A graph whose loss has these constant gradients, and whose weights start at 0."""
    graph = Graph()
    terms = [
        (graph.variable(f"w{at}", np.zeros(np.shape(slope), dtype)) * slope).sum()
        for at, slope in enumerate(slopes)
    ]
    graph.loss_variables = terms
    return graph


def weights(graph):
    return [weight.value.tolist() for weight in graph.variables]


def normalised():
    """Dropout, and batch norm with running statistics."""
    graph = Graph(seed=0)
    x = graph.placeholder("x", (None, 2))
    mean = graph.constant("mean", np.zeros(2, np.float32))
    w, frozen = (graph.variable(name, np.ones(2, np.float32)) for name in ("w", "frozen"))
    frozen.trainable = False

    def in_training():
        graph.update(mean, mean * 0.5 + x.mean(0) * 0.5)
        return nn.dropout(x - x.mean(0), 0.5)

    y = graph.cond(~graph.training, lambda: x - mean, in_training).rename("centred") * w * frozen
    graph.loss_variables = ((y.rename("y") - 1) ** 2).mean().rename("loss")
    return graph


FEEDS = {"x": [[1, 10], [3, 30]]}


@pytest.mark.parametrize("travel", [*TRAVELS, lambda graph: graph.subgraph("loss")])
def test_roles_survive(project, travel):
    graph = travel(normalised())
    assert graph.run(FEEDS, "y")["y"].tolist() == FEEDS["x"]
    assert set(abs(graph.run(FEEDS, "y", training=True)["y"][:, 0])) <= {0, 2}
    assert not graph["mean"].value.any()  # only fit updates
    graph.fit([FEEDS], optimizer=SGD(1e-3), epochs=2, validation=[{"x": [[9e9, 0]]}])
    assert graph["mean"].value.tolist() == [1.5, 15]
    assert graph.run(FEEDS, "centred")["centred"].tolist() == [[-0.5, -5], [1.5, 15]]
    assert [graph[name].trainable for name in ("w", "frozen", "mean")] == [True, False, False]
    assert graph["frozen"].value.tolist() == [1, 1] != graph["w"].value.tolist()
    assert [output.name for output in graph.outputs] == ["loss"]


@pytest.mark.parametrize("travel", TRAVELS)
def test_resuming_equals_never_stopping(project, travel):
    optimizer = Adam(optimizers.CosineSchedule(0.1, 6, warmup=2), weight_decay=0.1)
    whole, half = normalised(), normalised()
    whole.fit([FEEDS], optimizer=optimizer, epochs=6)
    half.fit([FEEDS], optimizer=optimizer, epochs=3)
    resumed = travel(half)
    resumed.fit([FEEDS], epochs=3)
    assert [weights(resumed), *resumed["mean"].value] == [weights(whole), *whole["mean"].value]


def test_a_graph_for_serving_has_no_branch_and_no_optimizer(project):
    graph = normalised()
    graph.fit([FEEDS], optimizer=Adam())
    served = saved(graph.subgraph(["y"], training=False))
    assert_array_equal(served.run(FEEDS, "y", training=True)["y"], graph.run(FEEDS, "y")["y"])
    assert not {"Cond", "Dropout", "ReduceMean"} & set(served.summary().split())
    assert "centred" in served and b"Adam" not in project.snapshot(".")["graph.fb"]
    always = graph.subgraph(["loss"], training=True)
    always.fit([FEEDS], optimizer=SGD(0.0))
    assert "Cond" not in always.summary() and always["mean"].value.tolist() == [1.5, 15]


@pytest.mark.parametrize("travel", [lambda graph: graph, *TRAVELS])
def test_a_constant_can_become_a_weight(project, travel):
    graph = Graph()
    c = graph.constant("c", 3.0)
    graph.loss_variables = (c * c).rename("loss")
    assert graph.run() == {"loss": 9}
    c.trainable = True
    graph = travel(graph)
    graph.fit([{}], optimizer=SGD(0.25))
    assert (graph.run(), graph["c"].kind) == ({"loss": 2.25}, "variable")


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda g: setattr(g["x"], "trainable", True), "only a variable or a constant"),
        (lambda g: setattr(g.constant("n", 1), "trainable", True), "holds no floats"),
        (lambda g: setattr(g["mean"], "trainable", True), "set by an update"),
        (lambda g: setattr(g.training, "value", True), "pass training=True"),
        (lambda g: g.update("x", g["y"]), "only a variable or a constant"),
        (lambda g: g.update("mean", g["loss"]), "cannot be updated with"),
        (
            lambda g: g.while_loop(lambda v: v < 1, lambda v: g.update("w", [0, 0]), 0),
            "in.* a loop",
        ),
        (lambda g: g.fit([FEEDS], optimizer=SGD(), clip_norm=0), "clip_norm"),
        (lambda g: g.fit([FEEDS], optimizer=SGD(), clip_norm=np.nan), "clip_norm"),
        (lambda g: g.fit([FEEDS], optimizer=SGD(), validation=FEEDS), "validation must be a list"),
        (lambda g: g.fit([FEEDS], optimizer=SGD(), validation=[]), "validation is empty"),
        (lambda g: g.fit([FEEDS], optimizer=SGD(), callbacks=EarlyStopping()), "must be a list"),
        (lambda g: g.fit([FEEDS], optimizer=SGD(lambda step: -1)), "learning_rate must be"),
        (lambda _: SGD(-0.1), "learning_rate must be"),
        (lambda _: SGD("0.1"), "learning_rate must be"),
        (lambda _: Adam(beta2=1), "beta2 must be .* below 1"),
        (lambda _: Adam(weight_decay=np.inf), "weight_decay"),
        (lambda _: optimizers.Momentum(momentum=9), "at most 1"),
        (lambda _: optimizers.StepSchedule(0.1, 0.5, 0), "steps"),
        (lambda _: optimizers.CosineSchedule(0.1, 5, warmup=5), "steps"),
        (lambda _: optimizers.MapSchedule({1: 0.1}), "key 0"),
        (lambda _: optimizers.ExponentialSchedule(1, 1, per="batch"), "per must be"),
        (lambda _: EarlyStopping(0), "patience"),
        (lambda _: Checkpoint("nowhere/model.fb"), "no folder"),
    ],
)
def test_a_bad_setting_is_refused_at_once(mistake, words):
    graph = normalised()
    with pytest.raises(GraphError, match=words):
        mistake(graph)
    assert weights(graph) == [[1, 1], [1, 1]] and not graph["mean"].value.any()


def test_the_cosine_schedule():
    schedule = optimizers.CosineSchedule(1.0, steps=6, warmup=2, final=0.2)
    assert_allclose([schedule(step) for step in (0, 1, 2, 4, 6, 99)], [0.5, 1, 1, 0.6, 0.2, 0.2])


def test_a_schedule_that_is_code_trains_and_is_warned_of_when_saved(project):
    graph = sloped([1.0])
    graph.fit([{}] * 3, optimizer=SGD(lambda step: 10.0**step))
    with pytest.warns(UserWarning, match="pass it to fit again"):
        assert weights(saved(graph)) == [-111]


@pytest.mark.parametrize("scale", [1, 1e30])
def test_clipping_bounds_the_norm_of_all_gradients_together(scale):
    graph = sloped([np.float32([3 * scale]), np.float32(4 * scale)], np.float32)
    graph.fit([{}], optimizer=SGD(1.0), clip_norm=1.0)
    assert_allclose(np.hstack(weights(graph)), [-0.6, -0.8], rtol=1e-6)
    small = sloped([0.5])
    small.fit([{}], optimizer=SGD(1.0), clip_norm=1.0)
    assert weights(small) == [-0.5]


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("cls", [Adam, optimizers.AMSGrad, optimizers.AdaMax])
def test_narrow_weights_get_wide_state(project, dtype, cls):
    graph = sloped([np.array(1e-3, dtype)], dtype)
    graph.fit([{}], optimizer=cls(1e-3), epochs=5)
    graph = saved(graph)
    graph.fit([{}], epochs=5)
    assert (graph["w0"].dtype, float(graph["w0"].value)) == (dtype, pytest.approx(-0.01, rel=0.03))


@pytest.mark.parametrize(
    ("loss", "optimizer", "words"),
    [
        (lambda w: math.sqrt(w * w), optimizers.AdaGrad(), "gradient of 'w' is not finite"),
        (lambda w: w * 1e30, SGD(1e30), "next value of 'w' is not finite"),
    ],
)
def test_a_step_that_is_not_finite_leaves_all_as_it_was(loss, optimizer, words):
    graph = Graph()
    other, w = graph.variable("other", 1.0), graph.variable("w", np.float32(0))
    graph.fit([{}], loss=other * 1, optimizer=Adam(0.1))
    before = graph.copy()
    with np.errstate(all="ignore"), pytest.raises(GraphError, match=f"{words} at batch 1"):
        graph.fit([{}], loss=[other * 2, loss(w)], optimizer=optimizer)
    for trained in (before, graph):
        trained.fit([{}])  # by the first loss and optimizer
    assert weights(graph) == weights(before)


def test_a_weight_that_the_loss_does_not_reach_stays_put():
    graph = sloped([1.0, 1.0])
    graph.fit([{}], optimizer=Adam(0.1, weight_decay=0.5), epochs=3)
    before = weights(graph)
    graph.fit([{}], loss=base.stop_gradient(graph["w0"]) * graph["w1"], epochs=3)
    assert weights(graph)[0] == before[0] and weights(graph)[1] != before[1]


def test_an_optimizer_can_start_afresh():
    graph, fresh = sloped([1.0]), sloped([1.0])
    graph.fit([{}], optimizer=optimizers.Momentum(), epochs=3)
    fresh.copy_weights_from(graph)
    graph.fit([{}], resume=False)
    fresh.fit([{}], optimizer=optimizers.Momentum())
    assert weights(graph) == weights(fresh)


def test_an_integer_variable_is_warned_of():
    graph = Graph()
    loss = graph.variable("w", 1.0) * graph.variable("count", [1, 2])
    with pytest.warns(UserWarning, match="'count'.* is not trained") as caught:
        graph.fit([{}], loss=loss, optimizer=SGD())
    assert caught[0].filename == __file__
    graph["count"].trainable = False
    graph.fit([{}])


def test_an_interrupt_leaves_no_half_step():
    class Interrupted(SGD):
        def step(self, gradient, state, iteration):
            if iteration == 2 and gradient == 2:
                raise KeyboardInterrupt
            return super().step(gradient, state, iteration)

    graph = sloped([1.0, 2.0])
    with pytest.raises(KeyboardInterrupt):
        graph.fit([{}], optimizer=Interrupted(1.0), epochs=9)
    assert weights(graph) == [-2, -4]


def test_another_thread_sees_no_half_step():
    graph, seen = sloped([1.0] * 30), set()
    trainer = threading.Thread(target=lambda: graph.fit([{}] * 300, optimizer=SGD(1.0)))
    trainer.start()
    while trainer.is_alive():
        seen.add(tuple(map(float, graph.run({}, graph.variables).values())))
    assert all(len(set(values)) == 1 for values in seen) and weights(graph)[0] == -300


def test_early_stopping_and_checkpoints(project, capsys):
    graph = Graph()
    w = graph.variable("w", 0.0)
    loss = abs(w - graph.placeholder("goal", (), np.float64))
    history = graph.fit(
        [{"goal": 100}],
        loss=loss,
        optimizer=SGD(1.0),
        epochs=50,
        validation=[{"goal": 3}, {"goal": 3}],
        callbacks=[
            Checkpoint("at{epoch}.fb", every=2),
            Checkpoint("best.fb", best_only=True),
            EarlyStopping(2),
        ],
        progress=True,
    )
    assert (history, history.validation_losses) == ([100, 99, 98, 97, 96], [2, 1, 0, 1, 2])
    kept = {name: Graph.load(name)["w"].value for name in project.snapshot(".")}
    assert (w.value, kept) == (3, {"at2.fb": 2, "at4.fb": 4, "at5.fb": 5, "best.fb": 3})
    assert "loss 96         validation 2" in capsys.readouterr().err


def test_a_function_is_a_callback():
    history = regression().fit(
        BATCHES, loss="loss", optimizer=SGD(), epochs=9, callbacks=[lambda _, past: len(past) == 2]
    )
    assert len(history) == 2


def test_the_transformer_example(project):
    printed = project.python(ROOT / "examples/transformer.py")
    assert printed.stderr == ""
    assert printed.stdout.splitlines()[1:] == ["served: 100% right", "resumed: the same weights"]


def test_the_fine_tuning_example(project):
    printed = project.python(ROOT / "examples/fine_tuning.py")
    assert (printed.stdout, printed.stderr) == (
        "100% right; changed: table, new_head\nresumed: the same weights\n",
        "",
    )
