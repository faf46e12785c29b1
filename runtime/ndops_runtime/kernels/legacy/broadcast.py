"""Arithmetic with a tensor that is laid along chosen axes of another."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.stock import stock
from ...values.specs import TensorSpec, sorted_axes
from ...values.types import Array
from ..math.arithmetic import divide
from ..precision import booleans_as_integers
from .along_axes import check_fit, laid_along
from .elements import further_from_zero, nearer_to_zero

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable


def along_axes_specs(x: TensorSpec, y: TensorSpec, axis: tuple[int, ...]) -> TensorSpec:
    check_fit(x.shape, y.shape, axis)
    return TensorSpec(x.shape, x.dtype)


def _gradients(for_x: Variable, for_y: Variable, y: Variable, axis: tuple[int, ...]) -> Gradients:
    """Both gradients, from what each element of the output owes to `x` and to `y`."""
    if for_y.shape is None:
        raise ValueError("the rank of x must be known")
    rank = len(for_y.shape)
    others = [at for at in range(rank) if at not in sorted_axes(axis, rank)]
    total = stock.math.reduce_sum(for_y, others)
    return {"x": for_x, "y": stock.base.reshape_as(total, y)}


def _choice_gradients(
    grad: Variable, took_x: Variable, y: Variable, axis: tuple[int, ...]
) -> Gradients:
    select, took_y = stock.base.select, stock.legacy.bool_not(took_x)
    return _gradients(select(took_x, grad, 0), select(took_y, grad, 0), y, axis)


def broadcast_add(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.add(x, laid_along(x, y, axis))


def broadcast_add_gradient(grad: Variable, y: Variable, axis: tuple[int, ...]) -> Gradients:
    return _gradients(grad, grad, y, axis)


@booleans_as_integers
def broadcast_sub(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.subtract(x, laid_along(x, y, axis))


def broadcast_sub_gradient(grad: Variable, y: Variable, axis: tuple[int, ...]) -> Gradients:
    return _gradients(grad, -grad, y, axis)


@booleans_as_integers
def broadcast_rsub(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.subtract(laid_along(x, y, axis), x)


def broadcast_rsub_gradient(grad: Variable, y: Variable, axis: tuple[int, ...]) -> Gradients:
    return _gradients(-grad, grad, y, axis)


def broadcast_mul(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.multiply(x, laid_along(x, y, axis))


def broadcast_mul_gradient(
    grad: Variable, x: Variable, y: Variable, axis: tuple[int, ...]
) -> Gradients:
    return _gradients(stock.legacy.broadcast_mul(grad, y, axis), grad * x, y, axis)


def broadcast_div(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return divide(x, laid_along(x, y, axis))


def broadcast_div_gradient(
    grad: Variable, y: Variable, output: Variable, axis: tuple[int, ...]
) -> Gradients:
    for_x = stock.legacy.broadcast_div(grad, y, axis)
    return _gradients(for_x, -for_x * output, y, axis)


def broadcast_rdiv(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return divide(laid_along(x, y, axis), x)


def broadcast_rdiv_gradient(
    grad: Variable, x: Variable, y: Variable, output: Variable, axis: tuple[int, ...]
) -> Gradients:
    for_y = grad / x
    return _gradients(-for_y * output, for_y, y, axis)


def broadcast_copy(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.broadcast_to(laid_along(x, y, axis), x.shape).copy()


def broadcast_copy_gradient(grad: Variable, y: Variable, axis: tuple[int, ...]) -> Gradients:
    return _gradients(stock.base.zeros_like(grad), grad, y, axis)


def broadcast_max(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.maximum(x, laid_along(x, y, axis))


def broadcast_max_gradient(
    grad: Variable, x: Variable, y: Variable, axis: tuple[int, ...]
) -> Gradients:
    return _choice_gradients(grad, stock.legacy.broadcast_greater(x, y, axis), y, axis)


def broadcast_min(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.minimum(x, laid_along(x, y, axis))


def broadcast_min_gradient(
    grad: Variable, x: Variable, y: Variable, axis: tuple[int, ...]
) -> Gradients:
    return _choice_gradients(grad, stock.legacy.broadcast_less(x, y, axis), y, axis)


def broadcast_amax(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return further_from_zero(x, laid_along(x, y, axis))


def broadcast_amax_gradient(
    grad: Variable, x: Variable, y: Variable, axis: tuple[int, ...]
) -> Gradients:
    took_x = stock.legacy.broadcast_greater(stock.math.abs(x), stock.math.abs(y), axis)
    return _choice_gradients(grad, took_x, y, axis)


def broadcast_amin(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return nearer_to_zero(x, laid_along(x, y, axis))


def broadcast_amin_gradient(
    grad: Variable, x: Variable, y: Variable, axis: tuple[int, ...]
) -> Gradients:
    took_x = stock.legacy.broadcast_less(stock.math.abs(x), stock.math.abs(y), axis)
    return _choice_gradients(grad, took_x, y, axis)
