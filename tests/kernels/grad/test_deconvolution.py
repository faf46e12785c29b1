import numpy as np
import pytest

from ndops import OpError, cnn, grad, ops
from tests.kernels.cnn.test_convolution import KERNEL_SIZE, assert_kernel_size_is_found
from tests.kernels.cnn.test_deconvolution import samples as forward_samples
from tests.support.draws import Draws
from tests.support.windows import (
    assert_is_gradient,
    backward_of,
)

NOT_CHECKED_WHEN_LONG = dict.fromkeys(
    ["deconv2d_bp", "deconv3d_bp"],
    "BLAS orders the sums of its matrix products.",
)

BACKWARD = {"deconv2d": ops.Deconv2dBp, "deconv3d": ops.Deconv3dBp}
DIFFERENCES = {f"{name}_bp": KERNEL_SIZE for name in BACKWARD}
CHANGES_NOTHING = {
    "deconv2d_bp.bias": "Only its shape bears on the gradients.",
    "deconv3d_bp.bias": "Only its shape bears on the gradients.",
    "deconv3d_bp.dilation": "It counts, except along an axis where the kernel has one tap.",
}


def samples():
    for name, backward in BACKWARD.items():
        draw = Draws(f"{name}_bp")
        yield from (
            backward_of(op, backward, draw) for op in forward_samples() if op.op_name == name
        )


@pytest.mark.parametrize("op", list(samples()))
def test_gradients_match_finite_differences(op):
    assert_is_gradient(op, getattr(cnn, op.function_name.removesuffix("_bp")))


@pytest.mark.parametrize("op", list(samples()))
def test_an_unknown_kernel_size_is_read_in_the_weights_format(op):
    assert_kernel_size_is_found(op)


def test_grad_output_must_have_the_outputs_shape():
    with pytest.raises(OpError, match="grad_output must have shape"):
        grad.deconv2d_bp(np.ones((1, 1, 3, 3)), np.ones((2, 2, 1, 1)), np.ones((1, 1, 3, 3)))
