"""What happens to values as they enter: mixed integers, masks, and seeds across a fork."""

import itertools
import multiprocessing
import operator
import sys

import numpy as np
import pytest

import ndops
from ndops import OpError, base, legacy, math, ops, random

INTEGERS = [np.int8, np.uint8, np.int32, np.int64, np.uint64]
COMPARISONS = {
    math.equals: operator.eq,
    math.not_equals: operator.ne,
    math.less: operator.lt,
    math.greater_equal: operator.ge,
    legacy.eps_pairwise: operator.eq,
}


def edges(dtype):
    limits = np.iinfo(dtype)
    return np.array([limits.min, limits.min + 1, 0, 1, limits.max - 1, limits.max], dtype)


@pytest.mark.parametrize(("left", "right"), list(itertools.permutations(INTEGERS, 2)))
def test_integers_are_compared_by_value(left, right):
    x, y, graph = edges(left)[:, None], edges(right), ndops.Graph()
    fed = graph.placeholder("x", x.shape, left), graph.placeholder("y", y.shape, right)
    for ours, pythons in COMPARISONS.items():
        expected = [[pythons(a, b) for b in y.tolist()] for a in x.ravel().tolist()]
        assert ours(x, y).tolist() == expected
        (in_graph,) = graph.run({"x": x, "y": y}, ours(*fed)).values()
        assert in_graph.tolist() == expected


def test_a_python_integer_is_compared_by_value():
    x, graph = np.uint8([0, 255]), ndops.Graph()
    assert math.less(x, 300).all() and math.less(-1, x).all() and math.less(x, [256, 256]).all()
    (graph.constant("x", x) > -1).rename("y")
    assert graph.run({}, "y")["y"].all()


@pytest.mark.parametrize(
    "call",
    [
        lambda: math.add(np.uint8([1]), [np.int64(300)]),
        lambda: base.fill_like(np.uint8([1]), -1),
        lambda: base.onehot([0], 2, 300, dtype=np.uint8),
        lambda: base.range(300, dtype=np.int8),
        lambda: base.bincount(np.zeros(300, int), dtype=np.uint8),
        lambda: math.argmax(np.arange(300), dtype=np.int8),
        lambda: math.abs(np.int8([1, -128])),
        lambda: math.reduce_abs_min(np.int16([-32768])),
    ],
)
def test_an_integer_that_does_not_fit_is_refused(call):
    with pytest.raises(OpError, match="out of bounds"):
        call()


def test_the_lowest_integer_is_not_the_least_in_size():
    assert math.reduce_abs_min(np.int16([[-32768, 12], [-7, 9]]), axis=1).tolist() == [12, 7]


MASKED = np.ma.array([1, 0], mask=[False, True])


def fed_with(value):
    graph = ndops.Graph()
    return graph.run({"x": value}, -graph.placeholder("x", None, np.int64))


@pytest.mark.parametrize(
    "call",
    [
        lambda: math.reduce_mean(MASKED),
        lambda: math.add(np.ones(2), MASKED),
        lambda: math.add(np.ones(2), np.ma.masked),
        lambda: math.reduce_sum([[MASKED], [MASKED]]),
        lambda: math.reduce_sum([1.0, np.ma.masked]),
        lambda: base.concat([np.ones(2), MASKED]),
        lambda: base.concat(MASKED.reshape(2, 1)),
        lambda: base.gather([1, 2], MASKED),
        lambda: base.transpose(np.eye(2), MASKED),
        lambda: base.concat([[1]], MASKED[1:]),
        lambda: base.fill([2], MASKED[1:]),
        lambda: ops.Add(1, MASKED),
        lambda: ndops.DynamicCustomOp.builder("neg").add_inputs(MASKED).build(),
        lambda: ndops.Graph().constant("c", MASKED),
        lambda: ndops.Graph().variable("w", MASKED / 2),
        lambda: ndops.Graph().constant("c", [1, 2]) + MASKED,
        lambda: fed_with(MASKED),
        lambda: fed_with([MASKED]),
    ],
)
def test_a_mask_is_never_dropped(call):
    with pytest.raises(OpError, match="masked array"):
        call()


def test_a_mask_that_hides_nothing_loses_nothing():
    assert math.reduce_sum(np.ma.array([1, 2], mask=False)) == 3


def in_forked_workers(draw):
    context = multiprocessing.get_context("fork")
    queue = context.SimpleQueue()
    for _ in range(2):
        worker = context.Process(target=lambda: queue.put(draw()))
        worker.start()
        worker.join()
        assert worker.exitcode == 0
    return [queue.get(), queue.get()]


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_draw_apart():
    def noise_graph():
        graph = ndops.Graph(seed=1)
        noise = random.shuffle(graph.constant("x", np.arange(50)))
        return lambda: graph.run({}, noise)[noise.name].tobytes()

    random.set_seed(1)
    for draw in (lambda: random.normal([4]).tobytes(), noise_graph()):
        assert len({*in_forked_workers(draw), draw()}) == 3
    assert set(in_forked_workers(lambda: noise_graph()())) == {noise_graph()()}
