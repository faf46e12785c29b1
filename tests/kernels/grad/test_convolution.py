import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ndops import OpError, cnn, grad, ops
from ndops_runtime.kernels.grad.convolution import conv2d_bp_gradient
from tests.kernels.cnn.test_convolution import samples as forward_samples
from tests.support.draws import Draws
from tests.support.windows import slopes


def samples():
    draw = Draws("conv2d_bp")
    for op in forward_samples():
        (output,) = op.output_specs()
        yield ops.Conv2dBp(
            grad_output=draw.normal(*output.shape, dtype=output.dtype), **op.arguments
        )


def tensors_and_config(op):
    tensors = {
        name: each.astype(float)
        for name, each in op.arguments.items()
        if isinstance(each, np.ndarray)
    }
    return tensors, {name: op.arguments[name] for name in cnn.Conv2DConfig.__annotations__}


@pytest.mark.parametrize("op", list(samples()))
def test_gradients_match_finite_differences(op):
    tensors, config = tensors_and_config(op)
    result = grad.conv2d_bp(**tensors, **config)
    grad_output = tensors.pop("grad_output")
    assert (result.grad_bias is None) == ("bias" not in tensors)
    for name, value in tensors.items():

        def loss(changed, name=name):
            return np.vdot(cnn.conv2d(**tensors | {name: changed}, **config), grad_output)

        assert_allclose(getattr(result, f"grad_{name}"), slopes(loss, value), atol=1e-7)


@pytest.mark.parametrize("op", list(samples()))
def test_second_derivatives_match_finite_differences(op):
    tensors, config = tensors_and_config(op)
    seeds = [
        np.cos(tensors[name]) if name in tensors else None for name in ("x", "weights", "bias")
    ]
    result = conv2d_bp_gradient(
        tensors["x"], tensors["weights"], tensors["grad_output"], *seeds, **config
    )
    for name in ("x", "weights", "grad_output"):

        def loss(changed, name=name):
            pairs = zip(grad.conv2d_bp(**tensors | {name: changed}, **config), seeds, strict=True)
            return sum(np.vdot(each, seed) for each, seed in pairs if seed is not None)

        assert_allclose(result[name], slopes(loss, tensors[name]), atol=1e-7)


def test_an_empty_batch_gives_zeros():
    result = grad.conv2d_bp(np.ones((0, 2, 3, 3)), np.ones((2, 2, 2, 1)), np.ones((0, 1, 2, 2)))
    assert result.grad_x.shape == (0, 2, 3, 3)
    assert_array_equal(result.grad_weights, np.zeros((2, 2, 2, 1)), strict=True)


def test_grad_output_must_have_the_outputs_shape():
    with pytest.raises(OpError, match="grad_output must have shape"):
        grad.conv2d_bp(np.ones((1, 1, 3, 3)), np.ones((2, 2, 1, 1)), np.ones((1, 1, 3, 3)))
