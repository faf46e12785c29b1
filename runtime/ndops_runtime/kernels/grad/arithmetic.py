"""The gradients of arithmetic that broadcasts."""

import numpy as np

from ...values.specs import TensorSpec, broadcast_shapes
from ...values.types import Array
from ..gradient_tools.broadcasts import summed_to
from ..gradient_tools.inactive_units import zero_unless
from ..math import arithmetic
from ..numerics.precision import in_float32


def broadcast_bp_specs(x: TensorSpec, y: TensorSpec, grad_output: TensorSpec) -> list[TensorSpec]:
    broadcast_shapes(x.shape, y.shape, grad_output.shape)
    return [x, y]


def add_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    return summed_to(grad_output, x.shape), summed_to(grad_output, y.shape)


def subtract_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    return summed_to(grad_output, x.shape), -summed_to(grad_output, y.shape)


@in_float32
def multiply_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    return summed_to(grad_output * y, x.shape), summed_to(grad_output * x, y.shape)


@in_float32
def divide_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    scaled = grad_output / y
    return summed_to(scaled, x.shape), -summed_to(scaled * (x / y), y.shape)


@in_float32
def pow_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    of_base = y * arithmetic.pow(x, np.where(y == 0, y, y - 1))
    positive = np.where(x <= 0, 1, x)  # elsewhere the power is flat in y, or is not real
    of_exponent = positive**y * np.log(positive)
    return summed_to(grad_output * of_base, x.shape), summed_to(grad_output * of_exponent, y.shape)


def floordiv_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    np.broadcast_shapes(x.shape, y.shape, grad_output.shape)
    return np.zeros_like(x), np.zeros_like(y)


@in_float32
def floormod_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    return summed_to(grad_output, x.shape), -summed_to(grad_output * (x // y), y.shape)


@in_float32
def squared_difference_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    return subtract_bp(x, y, 2 * grad_output * (x - y))


def _sum_where(is_chosen: Array, grad_output: Array, operand: Array) -> Array:
    return summed_to(zero_unless(grad_output, is_chosen), operand.shape)


def maximum_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    return _sum_where(x >= y, grad_output, x), _sum_where(y >= x, grad_output, y)


def minimum_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    return _sum_where(x <= y, grad_output, x), _sum_where(y <= x, grad_output, y)
