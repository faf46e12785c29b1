"""Training that is stopped, stored and resumed loses nothing."""

import functools
import pickle
import random
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose

from ndops import Graph, GraphError, base, loss, math, nn
from ndops import optimizers as o
from ndops.callbacks import Checkpoint, EarlyStopping

pytestmark = pytest.mark.filterwarnings("ignore:.*Java")

BATCH = [{"x": [[1, 0], [0, 1]], "t": [30, 40]}]


class Heavy(o.Optimizer):
    """Its state has an array of another shape than the weight's, and a plain number."""

    def __init__(self, rate=0.01):
        self.rate = rate

    def initial_state(self, gradient):
        return {"speed": np.zeros((2, *gradient.shape), gradient.dtype), "count": 0}

    def step(self, gradient, state, iteration):
        speed = state["speed"] * 0.9 + gradient
        update = speed[0] * (self.rate / (1 + state["count"] / 7))
        return update, {"speed": speed, "count": state["count"] + 1}


def falling(initial, step):
    return initial / (1 + step)


def by_file(graph):
    graph.save("stop.fb", java="ignore")
    return Graph.load("stop.fb")


def by_pickle(graph):
    return pickle.loads(pickle.dumps(graph))


def linear(start=(0, 0)):
    graph = Graph()
    errors = graph.placeholder("x", (None, 2)) @ graph.variable("w", np.float32(start))
    errors -= graph.placeholder("t", (None,))
    graph.loss_variables = (errors.rename("errors") ** 2).mean().rename("loss")
    return graph


def loss_in(path):
    return Graph.load(path)["loss"].eval(BATCH[0])


def network(dtype):
    """Dropout, a running mean, and weights of that dtype."""
    graph, draw = Graph(seed=1), np.random.default_rng(0)
    w, v = (
        base.cast(graph.variable(name, draw.normal(size=shape).astype(dtype)), np.float32)
        for name, shape in (("w", (3, 4)), ("v", (4,)))
    )
    mean = graph.constant("mean", np.zeros(4, np.float32))
    hidden = math.tanh(graph.placeholder("x", (None, 3)) @ w)
    graph.update(mean, mean * 0.8 + hidden.mean(0) * 0.2)
    hidden = graph.cond(graph.training, lambda: nn.dropout(hidden, 0.75), lambda: hidden - mean)
    graph.loss_variables = (
        ((hidden @ v - graph.placeholder("t", (None,))) ** 2).mean().rename("loss")
    )
    return graph


def drawn_optimizer(pick):
    """A function that makes equal optimizers, and whether a file can hold one."""
    rate = pick([0.02, np.float32(0.1), 0.3])
    schedules = [
        lambda: rate,
        lambda: o.CosineSchedule(rate, 20, warmup=3),
        lambda: o.PolySchedule(rate, 2, 30),
        lambda: o.RampSchedule(o.ExponentialSchedule(rate, 0.8, per="epoch"), 5),
        lambda: o.MapSchedule({0: rate, 7: 0.01, 12: rate}),
        lambda: functools.partial(falling, rate),
    ]
    cls = pick([o.SGD, o.Momentum, o.Adam, o.AMSGrad, o.Nadam, o.AdaGrad, o.RMSProp, Heavy])
    schedule, decay = pick(schedules), pick([0, 0.1])
    if cls is Heavy:
        return Heavy, False
    return lambda: cls(schedule(), weight_decay=decay), schedule is not schedules[-1]


class Stop(Exception):
    pass


class Loader:
    """Batches that go on where they left off. Each stop is the epoch and the step after it."""

    def __init__(self, batches, stops):
        self.batches, self.stops, self.epoch, self.step = batches, stops, 0, 0

    def __iter__(self):
        for batch in self.batches[self.step :]:
            self.stop_if_due()
            yield batch
            self.step += 1
        self.epoch, self.step = self.epoch + 1, 0

    def stop_if_due(self, *_):
        if (self.epoch, self.step) in self.stops:
            self.stops.remove((self.epoch, self.step))
            raise Stop


def weights_of(graph):
    return [graph[name].value.tobytes() for name in ("w", "v", "mean")]


def checkpoints_in(folder):
    return {path.name: weights_of(Graph.load(path)) for path in Path(folder).iterdir()}


@pytest.mark.parametrize("seed", range(30))
def test_a_run_with_stops_ends_bit_for_bit_where_an_unbroken_one_does(project, seed):
    chance, draw, epochs = random.Random(seed), np.random.default_rng(seed), 8
    pick = chance.choice
    data = [{"x": draw.normal(size=(n, 3)), "t": draw.normal(size=n)} for n in (4, 2, 5, 3, 1)]
    batches, validation = data[:3], pick([None, data[3:]])
    (make, is_stored), dtype = drawn_optimizer(pick), pick([np.float32, np.float16])
    clip_norm, best_name = pick([None, 0.5, 3]), pick(["best.fb", "best{epoch}.fb"])
    patience, order = pick([None, 2, 3]), chance.sample(range(4), 4)

    def callbacks(folder, stopper):
        Path(folder).mkdir(exist_ok=True)
        listed = [
            Checkpoint(f"{folder}/{best_name}", best_only=True, java="ignore"),
            Checkpoint(folder + "/at{epoch}.fb", every=3, java="ignore"),
            patience and EarlyStopping(patience, min_delta=0.001),
            stopper,
        ]
        return list(filter(None, (listed[at] for at in order)))

    whole, options = network(dtype), {"optimizer": make(), "clip_norm": clip_norm}
    history = whole.fit(
        batches, epochs=epochs, validation=validation, callbacks=callbacks("whole", None), **options
    )

    places = [
        (epoch, step) for epoch in range(len(history)) for step in range(3 if validation else 1)
    ]
    loader = Loader(batches, chance.sample(places[1:], 2))

    def stopper(*_):
        loader.epoch += not validation
        loader.stop_if_due()

    graph, options["optimizer"] = network(dtype), make()
    for _ in range(3):
        calls, remaining = callbacks("parts", stopper), epochs - loader.epoch
        # Without validation, epochs are judged by reading the batches again, which takes a list.
        source = loader if validation else batches
        try:
            graph.fit(source, epochs=remaining, validation=validation, callbacks=calls, **options)
        except Stop:
            travel = pick([by_file, by_pickle])
            graph = travel(graph)
            is_given = (travel is by_file and not is_stored) or pick([False, True])
            options = {"optimizer": make()} if is_given else {}
    assert not loader.stops
    assert weights_of(graph) == weights_of(whole)
    found, wanted = checkpoints_in("parts"), checkpoints_in("whole")
    assert found.items() <= wanted.items()
    assert wanted.keys() - found.keys() <= {"at3.fb", "at6.fb"}  # a stop came just before those


@pytest.mark.parametrize("make", [Heavy, lambda: o.Adam(lambda step: 0.1 / (1 + step))])
def test_what_a_file_could_not_hold_must_be_given_again(project, make):
    whole, half = linear(), linear()
    whole.fit(BATCH, optimizer=make(), epochs=4, clip_norm=9)
    half.fit(BATCH, optimizer=make(), epochs=2, clip_norm=9)
    resumed = by_pickle(by_file(by_file(half)))
    with pytest.raises(GraphError, match="pass that optimizer to fit again"):
        resumed.fit(BATCH)
    resumed.fit(BATCH, optimizer=make(), epochs=2)
    assert resumed["w"].value.tolist() == whole["w"].value.tolist()


@pytest.mark.parametrize("travel", [lambda graph: graph, by_file])
@pytest.mark.parametrize(
    "make",
    [
        lambda rate: o.Adam(o.CosineSchedule(rate, 3)),
        lambda rate: o.Momentum(lambda step: rate * (step < 3)),
        lambda rate: o.Adam(o.MapSchedule({0: rate, 3: 0})),
        Heavy,
    ],
)
def test_another_optimizer_starts_afresh_and_does_not_clip(project, travel, make):
    graph = linear()
    graph.fit(BATCH, optimizer=make(0.1), epochs=3, clip_norm=1)
    graph, fresh = travel(graph), linear(graph["w"].value)
    for trained in (graph, fresh):
        trained.fit(BATCH, optimizer=make(0.05), epochs=3)
    assert graph["w"].value.tolist() == fresh["w"].value.tolist()


def test_resume_carries_the_state_over_to_other_settings():
    graph, whole = linear(), linear()
    graph.fit(BATCH, optimizer=o.Adam(0.1), epochs=2, clip_norm=1)
    graph.fit(BATCH, optimizer=o.Adam(0.5), epochs=2, resume=True)
    whole.fit(BATCH, optimizer=o.Adam(o.MapSchedule({0: 0.1, 2: 0.5})), epochs=4, clip_norm=1)
    assert graph["w"].value.tolist() == whole["w"].value.tolist()


def test_none_turns_clipping_off():
    graph = linear()
    graph.fit(BATCH, optimizer=o.SGD(1.0), clip_norm=1)
    graph.fit(BATCH, clip_norm=None)
    assert_allclose(graph["w"].value, [30, 40])


def test_a_new_optimizer_overwrites_no_numbered_checkpoint(project):
    graph = linear()
    for rate in (0.1, 0.2):
        graph.fit(BATCH, optimizer=o.SGD(rate), epochs=2, callbacks=[Checkpoint("{epoch}.fb")])
    assert sorted(project.snapshot(".")) == ["1.fb", "2.fb", "3.fb", "4.fb"]


def wider():
    graph = linear()
    graph.loss_variables = ()
    errors = graph["errors"] + graph.variable("b", np.float32(0))
    graph["loss"].rename("old")
    graph.loss_variables = (errors**2).mean().rename("loss")
    return graph


@pytest.mark.parametrize("validation", [None, BATCH])
@pytest.mark.parametrize("start", [lambda: Graph.load("best.fb"), linear, wider])
def test_the_best_file_outlasts_any_worse_run(project, start, validation):
    def train(graph, rate, epochs):
        calls = [Checkpoint("best.fb", best_only=True)]
        graph.fit(
            BATCH, optimizer=o.SGD(rate), epochs=epochs, validation=validation, callbacks=calls
        )
        return loss_in("best.fb")

    first = train(linear(), 0.5, 5)
    assert train(start(), 100, 1) == first
    assert train(start(), 0.5, 12) < first


def test_the_best_file_is_judged_by_the_loss_in_use(project):
    graph, calls = linear(), [Checkpoint("best.fb", best_only=True)]
    graph.fit(BATCH, optimizer=o.SGD(0.5), epochs=3, callbacks=calls)
    first = loss_in("best.fb")
    graph.fit(BATCH, loss=graph["loss"] * 1e-6, optimizer=o.SGD(3e6), callbacks=calls)
    assert loss_in("best.fb") == first
    graph.fit(BATCH, loss=graph["loss"] + 1e3, optimizer=o.SGD(1.0), callbacks=calls)
    assert loss_in("best.fb") < 1e-6


def test_a_file_that_holds_no_model_is_not_the_best(project):
    Path("best.fb").touch()
    linear().fit(
        iter(BATCH), optimizer=o.SGD(1.0), callbacks=[Checkpoint("best.fb", best_only=True)]
    )
    assert loss_in("best.fb") == 0


class Stream:
    """Batches that are no sequence."""

    reads = 0

    def __iter__(self):
        self.reads += 1
        return iter(BATCH)


@pytest.mark.parametrize("batches", [BATCH, Stream()])
def test_the_best_by_training_loss_is_from_before_the_step_that_diverged(project, batches):
    graph, calls = linear(), [Checkpoint("best.fb", best_only=True), EarlyStopping(2)]
    optimizer = o.SGD(o.MapSchedule({0: 0.5, 3: 50.0}))
    history = graph.fit(batches, optimizer=optimizer, epochs=9, callbacks=calls)
    assert graph["loss"].eval(BATCH[0]) == loss_in("best.fb") == 1250 / 4**3
    assert len(history) == getattr(batches, "reads", 5) == 5


def test_any_stop_ends_with_a_checkpoint_and_the_best_weights(project):
    graph = linear()
    calls = [Checkpoint("last.fb", every=9), EarlyStopping(9), lambda _, past: len(past) == 2]
    graph.fit(BATCH, optimizer=o.SGD(o.MapSchedule({0: 0.5, 1: 4.0})), epochs=9, callbacks=calls)
    assert (graph["loss"].eval(BATCH[0]), loss_in("last.fb")) == (312.5, 312.5 * 9)


LOSSES = {
    "mean": lambda errors, _: (errors**2).mean(),
    "sum": lambda errors, _: (errors**2).sum(),
    "unreduced": lambda errors, _: errors**2,
    "root": lambda errors, _: math.sqrt((errors**2).mean()),
    "worst": lambda errors, _: math.reduce_max(errors**2),
    "masked": lambda errors, mask: (errors**2 * mask).sum() / mask.sum(),
    "by_size": lambda errors, _: (errors @ errors) / base.shape_of(errors)[0],
    "sum_of_means": lambda errors, _: (errors[:, None] * [1, 2]).mean(0).sum(),
    "regularized": lambda errors, _: abs(errors).mean() + (errors.graph["w"] ** 2).sum(),
    "catalogue": lambda errors, mask: loss.mean_squared_error(errors, errors * 0, weights=mask),
}


@pytest.mark.parametrize("name", LOSSES)
def test_the_validation_loss_is_that_of_all_data_in_one_batch(name):
    graph, draw = linear((1, 2)), np.random.default_rng(0)
    value = LOSSES[name](graph["errors"], graph.placeholder("mask", (None,)))
    data = {"x": draw.normal(size=(9, 2)), "t": draw.normal(size=9), "mask": np.ones(9)}
    data["mask"][[2, 3, 4]] = data["x"][0] = data["t"][0] = 0
    parts = [{key: data[key][a:b] for key in data} for a, b in ((0, 1), (1, 7), (7, 9))]
    history = graph.fit([data], loss=value, optimizer=o.SGD(0.0), validation=parts)
    assert_allclose(history.validation_losses, [value.eval(data).sum()], rtol=1e-5)


def test_a_mean_over_tokens_counts_those_of_batches_of_any_length():
    graph = Graph()
    mean = (graph.placeholder("x", (None, None)) * graph.variable("w", np.float32(1))).mean()
    parts = [{"x": np.zeros((2, 4))}, {"x": np.full((2, 1), 5.0)}]
    assert graph.fit(
        parts, loss=mean, optimizer=o.SGD(0.0), validation=parts
    ).validation_losses == [1]


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_small_steps_add_up_in_16_bit_weights(project, dtype):
    graph = Graph()
    graph.loss_variables = graph.variable("w", np.array([4, 4], dtype)).sum()
    for step in range(125):  # each far below the dtype's resolution
        graph.fit([{}], optimizer=o.SGD(2**-11 + step * 1e-12), epochs=2)
    graph = by_file(graph)
    graph["w"].value = np.array([graph["w"].value[0], 9], dtype)
    graph.fit([{}], epochs=6)
    assert_allclose(graph["w"].value.astype(float), [3.875, 9], atol=1e-3)
    assert graph["w"].value.dtype == dtype


def test_decay_leaves_infinities_alone():
    graph = Graph()
    scores = graph.variable("scores", np.float32([1, 2, -np.inf]))
    graph.fit([{}], loss=nn.softmax(scores)[0], optimizer=o.Adam(0.1, weight_decay=0.1), epochs=2)
    assert scores.value[0] < 1 and scores.value[2] == -np.inf


@pytest.mark.parametrize(("power", "value"), [(1, 0.05), (2, 0.025), (0, 0.1), (-1, 0.1 / 1.5)])
def test_a_poly_schedule_falls_also_after_travel(project, power, value):
    schedule = o.PolySchedule(0.1, power, 2)
    assert_allclose([schedule(0), schedule(1), schedule(2)], [0.1, value, 0])
    graph = Graph()
    graph.fit([{}], loss=graph.variable("w", 0.0) * 1, optimizer=o.SGD(schedule))
    for resumed in (by_file(graph), by_pickle(graph)):
        resumed.fit([{}], epochs=3)
        assert_allclose(resumed["w"].value, -0.1 - value)
