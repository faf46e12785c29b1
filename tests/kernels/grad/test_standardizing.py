import numpy as np
import pytest

from ndops import grad
from tests.kernels.nn.test_standardizing import samples as forward_samples
from tests.support.backprop import (
    assert_backward_is_the_gradient,
    backward_samples,
    with_backward,
)

DIFFERENCES = {
    "standardize_bp": "ND4J turns NaNs in the gradient into zeros. ndops lets them show.",
    "layer_norm_bp": "As in `standardize_bp`, a NaN shows. `epsilon` is ndops' own.",
}
CHANGES_NOTHING = {"layer_norm_bp.bias": "Only its shape bears on the gradients."}


def samples():
    return backward_samples(forward_samples())


@pytest.mark.parametrize("op", with_backward(forward_samples()))
def test_gradients_match_finite_differences(op):
    assert_backward_is_the_gradient(op)


def test_a_constant_slice_has_no_gradient():
    with np.errstate(all="raise"):
        assert not grad.standardize_bp(np.full(7, 0.1), np.arange(7.0)).any()
