"""The gradients of fully connected layers and biases."""

from ...values.specs import TensorSpec, same_shape
from ...values.types import Array
from ..nn.channels import channel_sums, check_channels
from ..nn.layers import as_matrix, linear_shape, outer_sum
from ..precision import in_float32
from ..summing import summed


@in_float32
def bias_add_bp(
    x: Array, bias: Array, grad_output: Array, channels_first: bool
) -> tuple[Array, Array]:
    check_channels(x, channels_first, bias=bias)
    same_shape(grad_output.shape, x.shape, "grad_output")
    return grad_output, channel_sums(grad_output, channels_first)


def bias_add_bp_specs(
    x: TensorSpec, bias: TensorSpec, grad_output: TensorSpec, channels_first: bool
) -> list[TensorSpec]:
    check_channels(x, channels_first, bias=bias)
    same_shape(grad_output.shape, x.shape, "grad_output")
    return [x, bias]


@in_float32
def linear_bp(
    x: Array, weights: Array, bias: Array, grad_output: Array, transpose_weights: bool
) -> tuple[Array, Array, Array]:
    shape = linear_shape(x.shape, weights.shape, bias.shape, transpose_weights)
    same_shape(grad_output.shape, shape, "grad_output")
    rows, grad = as_matrix(x), as_matrix(grad_output)
    grad_x = grad @ (weights if transpose_weights else weights.T)
    grad_weights = outer_sum(grad, rows) if transpose_weights else outer_sum(rows, grad)
    return grad_x.reshape(x.shape), grad_weights, summed(grad, 0)


def linear_bp_specs(
    x: TensorSpec,
    weights: TensorSpec,
    bias: TensorSpec,
    grad_output: TensorSpec,
    transpose_weights: bool,
) -> list[TensorSpec]:
    shape = linear_shape(x.shape, weights.shape, bias.shape, transpose_weights)
    same_shape(grad_output.shape, shape, "grad_output")
    return [x, weights, bias]
