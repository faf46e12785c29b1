"""The gradients of activation functions."""

import numpy as np

from ...values.types import Array
from ..gradient_tools.inactive_units import zero_unless
from ..legacy.derivatives import rational_tanh_derivative
from ..nn.activations import saturating, sigmoid
from ..numerics.precision import in_float32


def reshape_for(x: Array, grad_output: Array) -> Array:
    """Reshape `grad_output` to broadcast to `x`. As in ND4J, their elements pair in C order."""
    return grad_output.reshape(() if grad_output.size == 1 else x.shape)


def pass_where(is_open: Array, grad_output: Array) -> Array:
    """Pass the gradient where `is_open` holds, and give 0 elsewhere, even for an infinite one."""
    return zero_unless(reshape_for(is_open, grad_output), is_open)


def relu_bp(x: Array, grad_output: Array) -> Array:
    return pass_where(x > 0, grad_output)


@in_float32
def sigmoid_bp(x: Array, grad_output: Array) -> Array:
    tail = sigmoid(-np.abs(x))  # on this side, 1 - tail loses no digits
    return np.asarray(reshape_for(x, grad_output) * tail * (1 - tail))


@in_float32
def tanh_bp(x: Array, grad_output: Array) -> Array:
    return np.asarray(reshape_for(x, grad_output) * (1 - np.square(np.tanh(x))))


@in_float32
def hard_sigmoid_bp(x: Array, grad_output: Array) -> Array:
    return 0.2 * pass_where(np.abs(x) <= 2.5, grad_output)


def hard_tanh_bp(x: Array, grad_output: Array) -> Array:
    return pass_where(np.abs(x) <= 1, grad_output)


@in_float32
@saturating
def rational_tanh_bp(x: Array, grad_output: Array) -> Array:
    return np.asarray(reshape_for(x, grad_output) * rational_tanh_derivative(x))


def rectified_tanh_bp(x: Array, grad_output: Array) -> Array:
    return relu_bp(x, tanh_bp(x, grad_output))


@in_float32
def softplus_bp(x: Array, grad_output: Array) -> Array:
    return np.asarray(reshape_for(x, grad_output) * sigmoid(x))


@in_float32
@saturating
def softsign_bp(x: Array, grad_output: Array) -> Array:
    divisor = 1 + np.abs(x)
    return np.asarray(reshape_for(x, grad_output) / divisor / divisor)
