import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import grad
from ndops.testing import check_gradient
from tests.support.draws import Draws
from tests.support.losses import (
    REDUCTIONS,
    REGRESSION,
    assert_like_finite_differences,
    op_of,
    weighted_samples,
)
from tests.support.samples import differs

WRONG_WHEN_EXTREME = {
    "cosine_distance_loss_grad": "With mean_by_weight, the weights' gradient is each loss less "
    "their mean, which cancels to rounding error when the losses are"
    " alike.",
}

DIFFERENCES = {
    "log_poisson_loss_grad": "With `full`, the gradients at a label of 0 are finite. "
    "ND4J gives NaN.",
    "mean_pairwssqerr_loss_grad": "All elements of an example are paired, whatever its rank. "
    "ND4J takes the size of axis 1 for their number, which is right only for a matrix.",
}


def samples():
    yield from weighted_samples(REGRESSION, "_grad")
    yield differs(op_of("mean_pairwise_squared_error_grad")(*Draws("pairs").normal(2, 2, 2, 3)))


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize("name", REGRESSION)
def test_like_finite_differences(name, reduction):
    assert_like_finite_differences(name, reduction)


@pytest.mark.parametrize("reduction", REDUCTIONS[2:])
def test_a_mean_over_no_weight_has_no_slope(reduction):
    for gradient in grad.mean_squared_error_grad([1.0, 2.0], [0, 0], [0, 0], reduction=reduction):
        assert_array_equal(gradient, [0, 0])


def test_pairs_span_all_axes_of_an_example():
    check_gradient(op_of("mean_pairwise_squared_error")(*Draws("pairs").normal(2, 2, 2, 3)))


def test_the_full_poisson_loss_has_finite_slopes_at_no_events():
    assert_allclose(grad.log_poisson_grad(1.0, 0.0, full=True), [np.e, np.e, -1])
