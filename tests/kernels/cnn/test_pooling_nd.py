import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndops
from ndops import OpError, cnn, ops
from tests.support.definitions import by_definition
from tests.support.draws import Draws
from tests.support.windows import framed_cases, padded_as, pooled

CHANGES_NOTHING = dict.fromkeys(
    ["argmax_pool_nd.ceil_mode", "avg_pool_nd.ceil_mode", "max_pool_nd.ceil_mode"],
    "The modes that find their own padding round up already.",
)


def samples():
    for cls in (ops.MaxPoolNd, ops.ArgmaxPoolNd, ops.AvgPoolNd):
        draw = Draws(cls.op_name)
        yield cls(draw.distinct(2, 2, 4, 5), (2, 3), stride=2, padding=(1, 0, 0, 1))
        yield cls(draw.distinct(1, 2, 6, dtype=np.float32), 2, stride=2, dilation=2, ceil_mode=True)
        yield cls(draw.distinct(1, 1, 2, 3, 3), 2, padding_mode="same_lower")
    x = draw.normal(1, 2, 6)
    yield ops.AvgPoolNd(x, 3, stride=2, padding=1, ceil_mode=True, divisor="window")
    yield ops.AvgPoolNd(x, 2, divisor="one")


def both_ways(op):
    return (*ndops.execute(op), *by_definition(op))


@pytest.mark.parametrize(("sizes", "kernel", "window"), list(framed_cases("pools", 24)))
def test_random_options_against_plain_loops(sizes, kernel, window):
    x = Draws(str(window)).distinct(2, 2, *sizes)
    steps = {"stride": window["stride"], "dilation": window["dilation"]}
    maxima = pooled(padded_as(x, kernel, window, -np.inf), kernel, np.maximum, -np.inf, **steps)
    for found in both_ways(ops.MaxPoolNd(x, kernel, **window)):
        assert_array_equal(found, maxima, strict=True)
    indices = cnn.argmax_pool_nd(x, kernel, **window).reshape(2, 2, -1)
    assert_array_equal(np.take_along_axis(x.reshape(2, 2, -1), indices, 2).ravel(), maxima.ravel())

    sums, counts = (
        pooled(padded_as(terms, kernel, window), kernel, np.add, 0, **steps)
        for terms in (x, np.ones_like(x))
    )
    for divisor, count in {"elements": counts, "window": np.prod(kernel), "one": 1}.items():
        for found in both_ways(ops.AvgPoolNd(x, kernel, divisor=divisor, **window)):
            assert_allclose(found, sums / count, atol=1e-12, strict=True)


@pytest.mark.parametrize(
    ("size", "divisor", "expected"),
    [
        (4, "elements", [1.5, 3, 4]),
        (4, "window", [1, 3, 2]),  # the last window holds an element, padding, and nothing
        (3, "window", [1, 5 / 3]),
    ],
)
def test_ceil_mode_counts_no_overhang(size, divisor, expected):
    x = np.arange(1.0, size + 1).reshape(1, 1, -1)
    for found in both_ways(
        ops.AvgPoolNd(x, 3, stride=2, padding=1, ceil_mode=True, divisor=divisor)
    ):
        assert_allclose(found.ravel(), expected)


def test_ceil_mode_starts_no_window_in_the_padding_at_the_end():
    for found in both_ways(ops.MaxPoolNd([[[1.0, 2, 3]]], 2, stride=2, padding=1, ceil_mode=True)):
        assert found.tolist() == [[[1, 3]]]


def test_a_window_of_nothing_but_padding_passes_no_gradient():
    graph = ndops.Graph()
    x = graph.variable("x", np.array([[[1.0, 2.0]]]))
    maxima = cnn.max_pool_nd(x, 1, padding=1)
    assert graph.gradients({}, [maxima * 0.25], ["x"])["x"].tolist() == [[[0.25, 0.25]]]
    assert cnn.argmax_pool_nd([[[1, 2]]], 1, padding=1).tolist() == [[[-1, 0, 1, -1]]]


def test_a_window_must_fit():
    with pytest.raises(OpError, match="spans 4 does not fit a padded size of 3"):
        cnn.max_pool_nd(np.ones((1, 1, 3)), 4)
