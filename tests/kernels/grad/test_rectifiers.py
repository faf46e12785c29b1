import numpy as np
import pytest

from ndops import OpError, grad
from tests.kernels.nn.test_rectifiers import samples as forward_samples
from tests.support.backprop import assert_backward_is_the_gradient, backward_of, with_backward
from tests.support.samples import differs

DIFFERENCES = {
    "relu6_bp": "ND4J ignores `cutoff`, and passes a gradient to values that `relu6` raised to it."
    " ndops gives those none.",
}


def samples():
    for op in map(backward_of, with_backward(forward_samples())):
        yield differs(op) if op.arguments.get("cutoff") else op


@pytest.mark.parametrize("op", with_backward(forward_samples()))
def test_gradients_match_finite_differences(op):
    assert_backward_is_the_gradient(op)


def test_kinks_take_nd4js_side():
    assert grad.relu6_bp([0.0, 6.0], 1.0).tolist() == [0, 0]
    assert grad.leaky_relu_bp([0.0], 1.0).tolist() == [1]
    assert grad.elu_bp([0.0], 1.0, alpha=3).tolist() == [1]


def test_crelu_bp_wants_a_gradient_twice_as_wide():
    with pytest.raises(OpError, match=r"must have shape \(2, 6\)"):
        grad.crelu_bp(np.ones((2, 3)), np.ones((2, 2)))
