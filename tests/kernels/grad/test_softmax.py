import numpy as np
import pytest

from ndops import OpError, grad
from tests.kernels.nn.test_softmax import samples as forward_samples
from tests.support.backprop import assert_backward_is_the_gradient, backward_of


def samples():
    return map(backward_of, forward_samples())


@pytest.mark.parametrize("op", list(forward_samples()))
def test_gradients_match_finite_differences(op):
    assert_backward_is_the_gradient(op)


@pytest.mark.parametrize("function", [grad.softmax_bp, grad.log_softmax_bp])
def test_grad_output_must_fit(function):
    with pytest.raises(OpError, match=r"requires broadcasts_to\(grad_output.shape"):
        function(np.ones(3), np.ones((2, 3)))
