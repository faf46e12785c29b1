"""Values that rest only on sizes are computed once for each set of sizes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import Graph, OpError, base, math, ops, optimizers, random


def positions(x):
    return base.range(0, base.shape_of(x)[0], 1) * 2


@pytest.fixture
def range_calls(monkeypatch):
    calls, kernels = [], ops.Range.descriptor.kernels
    kernel = kernels.range
    monkeypatch.setattr(kernels, "range", lambda **given: calls.append(1) or kernel(**given))
    return calls


def test_sizes_that_come_again_are_not_computed_again(range_calls):
    x = Graph().placeholder("x", [None], np.int64)
    y = x + positions(x)
    range_calls.clear()
    for size in (3, 5, 3, 3, 5):
        assert_array_equal(y.eval({"x": np.full(size, size)}), np.arange(size) * 2 + size)
    assert len(range_calls) == 2


def test_large_values_are_not_kept(range_calls):
    y = positions(Graph().placeholder("x", [None], np.int64))
    range_calls.clear()
    for _ in range(2):
        y.eval({"x": np.zeros(10_000, int)})
    assert len(range_calls) == 2


def test_sizes_that_only_values_tell_are_followed():
    x = Graph().placeholder("x", [4], np.int64)
    y = positions(math.unique(x).values) + base.size(x)
    for feed in ([1, 1, 1, 1], [1, 2, 3, 1], [2, 2, 2, 2]):
        assert_array_equal(y.eval({"x": feed}), np.arange(len(set(feed))) * 2 + 4)


def test_a_result_may_be_overwritten():
    y = positions(Graph().placeholder("x", [None], np.int64))
    for _ in range(3):
        result = y.eval({"x": [7, 7]})
        assert_array_equal(result, [0, 2])
        result[...] = -1


def test_weights_and_draws_are_not_remembered():
    g, feeds = Graph(), {"x": [7, 7]}
    x, weight = g.placeholder("x", [None], np.int64), g.variable("w", np.array(1))
    y, noise = positions(x) + weight, random.uniform(base.shape_of(x))
    assert_array_equal(y.eval(feeds), [1, 3])
    weight.value = np.array(5)
    assert_array_equal(y.eval(feeds), [5, 7])
    assert (noise.eval(feeds) != noise.eval(feeds)).all()


def test_a_refusal_comes_on_every_run():
    y = base.gather(positions(Graph().placeholder("x", [None], np.int64)), 2)
    for _ in range(2):
        assert y.eval({"x": [0, 0, 0]}) == 4
        with pytest.raises(OpError, match="gather"):
            y.eval({"x": [0]})


def test_what_training_changes_is_not_remembered():
    g = Graph()
    count = g.constant("count", np.float32(0))
    g.update(count, count + 1)
    loss = (g.variable("w", np.float32(1)) * g.placeholder("x", ())) ** 2
    g.fit([{"x": 1}], loss=loss, optimizer=optimizers.SGD(0.1), epochs=5)
    assert count.value == 5
    rate = (g.training.astype(np.float32) * 3).rename("rate")
    assert [g.run({}, rate, training=flag)["rate"] for flag in (False, True, False)] == [0, 3, 0]
