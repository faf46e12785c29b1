"""The gradients of fully connected layers and biases."""

from ...values.types import Array
from ..nn.channels import channel_sums
from ..nn.layers import as_matrix, outer_sum
from ..numerics.accurate_sums import accurate_sum
from ..numerics.precision import in_float32


@in_float32
def bias_add_bp(
    x: Array, bias: Array, grad_output: Array, channels_first: bool
) -> tuple[Array, Array]:
    return grad_output, channel_sums(grad_output, channels_first)


@in_float32
def linear_bp(
    x: Array, weights: Array, bias: Array, grad_output: Array, transpose_weights: bool
) -> tuple[Array, Array, Array]:
    rows, grad = as_matrix(x), as_matrix(grad_output)
    grad_x = grad @ (weights if transpose_weights else weights.T)
    grad_weights = outer_sum(grad, rows) if transpose_weights else outer_sum(rows, grad)
    return grad_x.reshape(x.shape), grad_weights, accurate_sum(grad, 0)
