import pytest

from tests.kernels.nn.test_layers import samples as forward_samples
from tests.support.backprop import assert_backward_is_the_gradient, backward_of, with_backward


def samples():
    return map(backward_of, with_backward(forward_samples()))


@pytest.mark.parametrize("op", with_backward(forward_samples()))
def test_gradients_match_finite_differences(op):
    assert_backward_is_the_gradient(op)
