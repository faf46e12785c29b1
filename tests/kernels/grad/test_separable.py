import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ndops import cnn, grad, ops
from tests.kernels.cnn.test_convolution import KERNEL_SIZE, assert_kernel_size_is_found
from tests.kernels.cnn.test_separable import CAUSAL
from tests.kernels.cnn.test_separable import samples as forward_samples
from tests.support.draws import Draws
from tests.support.samples import differs
from tests.support.windows import (
    assert_is_gradient,
    backward_of,
)

NOT_CHECKED_WHEN_LONG = {
    "sconv2d_bp": "BLAS orders the sums of its matrix products.",
}

BACKWARD = {"depthwise_conv2d": ops.DepthwiseConv2dBp, "sconv2d": ops.SeparableConv2dBp}
DIFFERENCES = {"depthwise_conv2d_bp": f"{CAUSAL} {KERNEL_SIZE}", "sconv2d_bp": CAUSAL}
CHANGES_NOTHING = dict.fromkeys(
    ["depthwise_conv2d_bp.bias", "sconv2d_bp.bias"], "Only its shape bears on the gradients."
)


def samples():
    for name, backward in BACKWARD.items():
        draw = Draws(f"{name}_bp")
        for op in (
            backward_of(op, backward, draw) for op in forward_samples() if op.op_name == name
        ):
            yield differs(op) if op.arguments["padding_mode"] == "causal" else op


@pytest.mark.parametrize("op", list(samples()))
def test_gradients_match_finite_differences(op):
    assert_is_gradient(op, getattr(cnn, op.function_name.removesuffix("_bp")))


@pytest.mark.parametrize("op", list(samples()))
def test_an_unknown_kernel_size_is_read_in_the_weights_format(op):
    assert_kernel_size_is_found(op)


@pytest.mark.parametrize(("batch", "channels"), [(0, 2), (1, 0)])
def test_empty_tensors_give_zeros(batch, channels):
    x, weights = np.ones((batch, channels, 3, 3)), np.ones((2, 2, channels, 1))
    result = grad.depthwise_conv2d_bp(x, weights, np.ones((batch, channels, 2, 2)))
    assert result.grad_x.shape == x.shape
    assert_array_equal(result.grad_weights, 0 * weights, strict=True)
