import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import ndops
from ndops import OpError, loss, ops
from tests.support.draws import Draws
from tests.support.losses import (
    REDUCTIONS,
    REGRESSION,
    assert_reduces,
    assert_scales,
    op_of,
    weighted_samples,
)
from tests.support.samples import differs, rebuilt

DIFFERENCES = {
    "cosine_distance_loss": "mean_by_nonzero_weight_count counts the weights that are not zero. "
    "ND4J counts the losses that are not zero, so it leaves out perfect predictions.",
    "log_poisson_loss": "With `full`, a label of 0 has a finite loss. ND4J gives NaN.",
    "mean_pairwssqerr_loss": "All elements of an example are paired, whatever its rank, and an "
    "example of one element has a loss of 0. ND4J takes the size of axis 1 for their number, "
    "which is right only for a matrix, and gives NaN for one column.",
}


def samples():
    yield from weighted_samples(REGRESSION)
    draw = Draws("l2_loss")
    for x in (draw.normal(2, 3), draw.normal(5, dtype=np.float32), draw.normal()):
        yield ops.L2Loss(x)
    yield differs(op_of("cosine_distance")(np.eye(2), [[1, 0], [1, 0]], [[1.0], [1.0]]))
    yield differs(op_of("mean_pairwise_squared_error")(*draw.normal(2, 2, 2, 3)))
    yield op_of("log_poisson")(draw.normal(3), [1.0, 4.0, 2.0], reduction="none")


def pairwise(predictions, labels):
    return np.array(
        [
            2 * np.mean([(a - b) ** 2 for a, b in itertools.combinations(errors.flat, 2)])
            for errors in predictions - labels
        ]
    )


FORMULAS = {
    "absolute_difference": lambda p, y: abs(p - y),
    "mean_squared_error": lambda p, y: (p - y) ** 2,
    "huber_loss": lambda p, y: special.huber(0.3, p - y),
    "log_poisson": lambda p, y: (
        np.exp(p) - y * p + np.log((y / np.e) ** y * (2 * np.pi * y) ** 0.5)
    ),
    "cosine_distance": lambda p, y: 1 - np.diag(p.T @ y),
    "mean_pairwise_squared_error": pairwise,
}


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize("name", REGRESSION)
def test_values_and_scaled_gradients(name, reduction):
    assert_reduces(name, FORMULAS[name], reduction)
    assert_scales(name, reduction)


def test_a_broadcast_weight_counts_for_each_of_its_losses():
    errors, weights = np.array([[1.0, 3.0], [5.0, 7.0], [9.0, 9.0]]), [[1], [3], [0]]
    labels = np.zeros_like(errors)
    assert loss.absolute_difference(errors, labels, weights) == 40 / 4
    assert loss.absolute_difference(errors, labels, weights, reduction="mean_by_weight") == 40 / 8


@pytest.mark.parametrize("reduction", REDUCTIONS[1:])
def test_no_weight_or_no_element_gives_zero(reduction):
    assert loss.mean_squared_error([1.0, 2.0], [0.0, 0.0], 0, reduction=reduction) == 0
    assert loss.mean_squared_error(np.ones((0, 2)), np.ones((0, 2)), reduction=reduction) == 0


def test_absent_weights_are_a_one_in_the_slots():
    op = op_of("huber_loss")(np.float32([1, 5]), [0, 0], reduction="sum", delta=2)
    assert_array_equal(op.inputs[1], np.float32(1), strict=True)
    assert (op.i_args, op.t_args) == ((1,), (2,))
    assert loss.huber_loss(**rebuilt(op).arguments) == 8.5


def test_scalars():
    assert_array_equal(
        loss.huber_loss(np.float32(3), 0, reduction="none"), np.float32(2.5), strict=True
    )


def test_a_perfect_prediction_counts_in_the_mean_cosine_distance():
    assert loss.cosine_distance(np.eye(2), [[1, 0], [1, 0]], [[1], [1]]) == 0.5


def test_the_full_poisson_loss_is_the_likelihood_even_of_no_events():
    actual = loss.log_poisson(np.log([2.0, 40.0]), [0, 50], reduction="none", full=True)
    assert_allclose(actual, -stats.poisson.logpmf([0, 50], [2, 40]), atol=2e-3)


def test_pairs_span_all_axes_of_an_example():
    predictions, labels = Draws("pairs").normal(2, 2, 2, 3)
    actual = loss.mean_pairwise_squared_error(predictions, labels, reduction="none")
    assert_allclose(actual, pairwise(predictions, labels).reshape(2, 1, 1), strict=True)
    assert loss.mean_pairwise_squared_error([[1.0], [2.0]], [[0.0], [0.0]]) == 0


def test_l2_loss():
    x = Draws("l2").normal(3, 4)
    assert_allclose(loss.l2_loss(x), np.linalg.norm(x) ** 2 / 2)


@pytest.mark.parametrize("name", REGRESSION)
@pytest.mark.parametrize(
    ("labels", "weights", "words"),
    [((3, 1), (), "labels must have"), ((3, 4), (4,), "weights"), ((3, 4), (2, 1), "weights")],
)
def test_mismatches_are_refused_by_the_kernel_and_the_shape_rule(name, labels, weights, words):
    arguments = np.ones((3, 4)), np.ones(labels), np.ones(weights)
    with pytest.raises(OpError, match=words):
        getattr(loss, name)(*arguments)
    with pytest.raises(OpError, match=words):
        op_of(name)(*arguments).output_specs()


def test_a_loss_that_fits_survives_squares_that_do_not():
    errors = np.float32([3e19] + [0] * 9)
    with np.errstate(all="raise"):
        assert_allclose(loss.mean_squared_error(errors, 0 * errors), 9e37, rtol=1e-6)
        assert_allclose(loss.l2_loss(np.float32([2e19])), 2e38, rtol=1e-6)
        assert_allclose(loss.absolute_difference(np.float32([3e38] * 2), [0, 0]), 3e38, rtol=1e-6)


def test_a_weight_of_0_stops_an_infinite_gradient():
    graph = ndops.Graph()
    losses = loss.mean_squared_error(
        graph.variable("x", [3.0, 2.0]), [0, 0], [0, 1], reduction="none"
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        assert graph.gradients({}, losses**0.5, ["x"])["x"].tolist() == [0, 1]


@pytest.mark.parametrize("shape", [(None, None, None), None])
def test_one_weight_with_more_axes_than_the_losses_has_a_gradient_at_any_size(shape):
    graph = ndops.Graph()
    x, weight = graph.variable("x", [3.0, 2.0]), graph.placeholder("weight", shape, np.float64)
    losses = loss.mean_squared_error(x, [0, 0], weight, reduction="none")
    found = graph.gradients({"weight": [[[0.5]]]}, losses, ["x", "weight"])
    assert (found["x"].tolist(), found["weight"].tolist()) == ([3, 2], [[[13]]])
