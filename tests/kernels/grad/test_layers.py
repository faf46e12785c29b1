import numpy as np
import pytest

from ndops import grad
from tests.kernels.nn.test_layers import samples as forward_samples
from tests.support.backprop import assert_backward_is_the_gradient, backward_of, with_backward

NOT_CHECKED_WHEN_LONG = {
    "xw_plus_b_bp": "BLAS orders the sums over outputs. Those over examples have a test here.",
}


def samples():
    return map(backward_of, with_backward(forward_samples()))


@pytest.mark.parametrize("op", with_backward(forward_samples()))
def test_gradients_match_finite_differences(op):
    assert_backward_is_the_gradient(op)


def test_the_gradient_of_few_weights_does_not_drift_over_many_examples():
    x, slope = np.full((70_001, 3), 1.1, np.float32), np.full((70_001, 1), 0.3, np.float32)
    _, of_weights, of_bias = grad.linear_bp(x, np.ones((3, 1), np.float32), slope[0], slope)
    np.testing.assert_allclose(of_weights, 70_001 * 0.33, rtol=1e-5)
    np.testing.assert_allclose(of_bias, 70_001 * 0.3, rtol=1e-5)
