"""The gradients of reductions."""

from __future__ import annotations

import numpy as np

from ...specs import TensorSpec, reduced_shape, same_size
from ...types import Array
from ..axes import as_rows, axes_of, count_along, from_rows, kept_shape
from ..precision import in_float32


def reduction_bp_specs(
    x: TensorSpec, grad_output: TensorSpec, axis: tuple[int, ...] | TensorSpec | None
) -> TensorSpec:
    result = TensorSpec(reduced_shape(x.shape, axis, False), x.dtype)
    if grad_output.size != 1:
        same_size(grad_output.size, result.size, "the sizes of grad_output and of the reduction")
    return x


def _aligned(x: Array, grad_output: Array, axis: tuple[int, ...] | None) -> Array:
    """The gradient in a shape that broadcasts against `x`."""
    return grad_output.reshape(() if grad_output.size == 1 else kept_shape(x, axis, keepdims=True))


def _spread(x: Array, grad: Array) -> Array:
    result = np.empty(x.shape, x.dtype)
    result[...] = grad
    return result


def reduce_sum_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    return _spread(x, _aligned(x, grad_output, axis))


@in_float32
def reduce_mean_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    return _spread(x, _aligned(x, grad_output, axis) / max(count_along(x, axis), 1))


def reduce_max_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    axes = axes_of(x, axis)
    rows = as_rows(x, axes)
    result = np.zeros(rows.shape, x.dtype)
    if x.size:
        winners = rows.argmax(-1, keepdims=True)
        np.put_along_axis(
            result, winners, grad_output.reshape(() if grad_output.size == 1 else winners.shape), -1
        )
    return from_rows(result, x.shape, axes)


def reduce_min_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    return reduce_max_bp(-x, grad_output, axis, keepdims)


@in_float32
def reduce_prod_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    # The factors before times those after: dividing the product instead would fail at a zero.
    axes = axes_of(x, axis)
    rows = as_rows(x, axes)
    others = np.ones(rows.shape, x.dtype)
    others[..., 1:] = np.cumprod(rows[..., :-1], -1)
    others[..., :-1] *= np.cumprod(rows[..., :0:-1], -1)[..., ::-1]
    return np.asarray(from_rows(others, x.shape, axes) * _aligned(x, grad_output, axis))
