import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndops
from ndops import OpError, nn, ops
from tests.support.draws import Draws

DIFFERENCES = {"thresholdedrelu": "A NaN stays one. ND4J turns it into 0."}


def samples():
    draw = Draws("rectifiers")
    wide, narrow, scalar = (
        9 * draw.distinct(2, 4),
        draw.distinct(6, dtype=np.float32),
        np.array(-0.5),
    )
    for cls, options in (
        (ops.Relu6, {}),
        (ops.LeakyRelu, {"alpha": 0.3}),
        (ops.ThresholdedRelu, {"threshold": -0.25}),
        (ops.Elu, {"alpha": 0.5}),
        (ops.Selu, {}),
    ):
        yield from (cls(wide), cls(narrow, **options), cls(scalar))
    yield ops.Relu6(wide, cutoff=2)
    yield ops.Relu6(np.int32([-3, 4, 8]))
    yield from map(ops.Crelu, (wide, narrow, draw.distinct(2, 1, 3)))
    yield ops.Prelu(draw.distinct(2, 3), draw.normal(3))
    yield ops.Prelu(draw.distinct(2, 3, 2), draw.normal(3, 1), shared_axes=-1)
    yield ops.Prelu(
        draw.distinct(1, 2, 2, 3, dtype=np.float32),
        draw.normal(3, dtype=np.float32),
        shared_axes=(1, -2),
    )


def elu(x, alpha):
    return x if x > 0 else alpha * (math.exp(x) - 1)


@pytest.mark.parametrize(
    ("function", "options", "reference"),
    [
        (nn.relu6, {"cutoff": 1}, lambda x: sorted([1, x, 6])[1]),
        (nn.leaky_relu, {}, lambda x: x if x > 0 else x / 100),
        (nn.leaky_relu, {"alpha": 3}, lambda x: x if x > 0 else 3 * x),
        (nn.thresholded_relu, {"threshold": -2}, lambda x: x if x > -2 else 0),
        (nn.elu, {"alpha": 2}, lambda x: elu(x, 2)),
        (nn.selu, {}, lambda x: 1.050700987 * elu(x, 1.673263242)),
    ],
)
def test_values_are_right_and_never_warn(function, options, reference):
    x = [-1000.0, *np.linspace(-8, 8, 33).tolist(), 1000.0]
    with np.errstate(all="raise"):
        result = function(np.array(x), **options)
    assert_allclose(result, list(map(reference, x)))


def test_crelu_keeps_both_signs():
    assert nn.crelu([[1.0, -2.0], [0.0, 3.0]]).tolist() == [[1, 0, 0, 2], [0, 3, 0, 0]]


@pytest.mark.parametrize("shared_axes", [(1, 3), (-3, -1)])
def test_prelu_shares_slopes(shared_axes):
    x, alpha = Draws("prelu").normal(2, 3, 4, 5), [0.1, -2.0, 3.0, 0.0]
    result = nn.prelu(x, alpha, shared_axes=shared_axes)
    for at, value in np.ndenumerate(x):
        assert result[at] == (value if value > 0 else value * alpha[at[2]])


@pytest.mark.parametrize(
    ("shape", "shared_axes", "words"),
    [
        ((3,), None, "at least 2 axes"),
        ((2, 4), None, "4 slopes"),
        ((2, 3), 2, "among the last"),
        ((2, 3), 0, "among the last"),
    ],
)
def test_prelu_refuses_slopes_that_do_not_fit(shape, shared_axes, words):
    with pytest.raises(OpError, match=words):
        nn.prelu(np.ones(shape), np.ones(3), shared_axes=shared_axes)


def test_thresholded_relu_shows_a_nan():
    assert_allclose(nn.thresholded_relu([np.nan, -np.inf, 2]), [np.nan, 0, 2])


@pytest.mark.parametrize("alpha", [0, 0.5])
def test_leaky_relu_passes_an_infinite_gradient_only_where_it_has_a_slope(alpha):
    graph = ndops.Graph()
    scaled = nn.leaky_relu(graph.variable("x", [-1.0, 2.0]), alpha=alpha) * np.inf
    with np.errstate(invalid="ignore"):
        found = graph.gradients({}, scaled, ["x"])["x"]
    assert found.tolist() == [np.inf if alpha else 0, np.inf]
