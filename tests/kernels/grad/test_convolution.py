import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, cnn, grad, ops
from tests.kernels.cnn.test_convolution import DIFFERENCES as FORWARD_DIFFERENCES
from tests.kernels.cnn.test_convolution import assert_kernel_size_is_found
from tests.kernels.cnn.test_convolution import samples as forward_samples
from tests.support.draws import Draws
from tests.support.windows import assert_is_gradient, backward_of

NOT_CHECKED_WHEN_LONG = dict.fromkeys(
    ["conv1d_bp", "conv2d_bp", "conv3dnew_bp"],
    "BLAS orders the sums of its matrix products.",
)

BACKWARD = {"conv1d": ops.Conv1dBp, "conv2d": ops.Conv2dBp, "conv3dnew": ops.Conv3dBp}
DIFFERENCES = {f"{name}_bp": FORWARD_DIFFERENCES[name] for name in BACKWARD}
CHANGES_NOTHING = dict.fromkeys(
    ["conv1d_bp.bias", "conv2d_bp.bias", "conv3dnew_bp.bias"],
    "Only its shape bears on the gradients.",
)


def full_samples():
    for name, backward in BACKWARD.items():
        draw = Draws(f"{name}_bp")
        for op in forward_samples():
            if op.op_name == name:
                yield backward_of(op, backward, draw)


def for_input_alone(op):
    arguments = {name: value for name, value in op.arguments.items() if name not in ("x", "bias")}
    return ops.Conv2dInputBp(op.arguments["x"].shape, **arguments)


def samples():
    yield from full_samples()
    yield from (for_input_alone(op) for op in full_samples() if op.op_name == "conv2d_bp")


@pytest.mark.parametrize("op", list(full_samples()))
def test_gradients_match_finite_differences(op):
    assert_is_gradient(op, getattr(cnn, op.function_name.removesuffix("_bp")))


@pytest.mark.parametrize("op", list(full_samples()))
def test_an_unknown_kernel_size_is_read_in_the_weights_format(op):
    assert_kernel_size_is_found(op)


@pytest.mark.parametrize("op", [op for op in full_samples() if op.op_name == "conv2d_bp"])
def test_the_input_gradient_needs_only_the_shape(op):
    result = grad.conv2d_input_bp(**for_input_alone(op).arguments)
    assert_allclose(result, grad.conv2d_bp(**op.arguments).grad_x, atol=1e-5)


@pytest.mark.parametrize(
    ("shape", "message"),
    [((1, 3, 3), "4 sizes"), ((1, 1, 4, 4), "must have shape")],
)
def test_the_input_shape_must_fit(shape, message):
    with pytest.raises(OpError, match=message):
        grad.conv2d_input_bp(shape, np.ones((2, 2, 1, 1)), np.ones((1, 1, 2, 2)))


def test_an_empty_batch_gives_zeros():
    result = grad.conv2d_bp(np.ones((0, 2, 3, 3)), np.ones((2, 2, 2, 1)), np.ones((0, 1, 2, 2)))
    assert result.grad_x.shape == (0, 2, 3, 3)
    assert_array_equal(result.grad_weights, np.zeros((2, 2, 2, 1)), strict=True)


def test_grad_output_must_have_the_outputs_shape():
    with pytest.raises(OpError, match="grad_output must have shape"):
        grad.conv2d_bp(np.ones((1, 1, 3, 3)), np.ones((2, 2, 1, 1)), np.ones((1, 1, 3, 3)))
