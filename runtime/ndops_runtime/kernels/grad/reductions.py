"""The gradients of reductions."""

from __future__ import annotations

import numpy as np

from ...values.specs import TensorSpec, reduced_shape, same_shape, same_size
from ...values.types import Array
from ..axes import as_rows, axes_of, count_along, from_rows, kept_shape
from ..math.norms import reduce_norm2
from ..math.reductions import reduce_mean
from ..math.statistics import variance_divisor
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
    shape = kept_shape(x, axis, keepdims=True)  # checks the axis
    return grad_output.reshape(() if grad_output.size == 1 else shape)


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


def reduce_norm1_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    return np.asarray(np.sign(x) * _aligned(x, grad_output, axis))


@in_float32
def reduce_norm2_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    lengths = reduce_norm2(x, axis, keepdims=True)
    return np.asarray(x / np.where(lengths == 0, 1, lengths) * _aligned(x, grad_output, axis))


def reduce_norm_max_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    return np.asarray(np.sign(x) * reduce_max_bp(np.abs(x), grad_output, axis, keepdims))


@in_float32
def reduce_sqnorm_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    return np.asarray(x * (2 * _aligned(x, grad_output, axis)))


def _deviations(x: Array, axis: tuple[int, ...] | None) -> Array:
    if not x.size:
        return x
    # Starting from one of the elements leaves exact zeros where all are equal.
    axes = axes_of(x, axis)
    offsets = x - x[tuple(slice(1 if each in axes else None) for each in range(x.ndim))]
    return np.asarray(offsets - reduce_mean(offsets, axis, keepdims=True))


@in_float32
def reduce_variance_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool, bias_corrected: bool
) -> Array:
    divisor = max(variance_divisor(x, axis, bias_corrected), 1)
    return reduce_sqnorm_bp(_deviations(x, axis), grad_output / divisor, axis, keepdims)


@in_float32
def reduce_stdev_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool, bias_corrected: bool
) -> Array:
    divisor = max(variance_divisor(x, axis, bias_corrected), 1)
    return reduce_norm2_bp(_deviations(x, axis), grad_output / divisor**0.5, axis, keepdims)


def reduce_dot_bp(
    x: Array, y: Array, grad_output: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> tuple[Array, Array]:
    same_shape(y.shape, x.shape, "y")
    grad = _aligned(x, grad_output, axis)
    return y * grad, x * grad


def reduce_dot_bp_specs(
    x: TensorSpec, y: TensorSpec, grad_output: TensorSpec, axis: tuple[int, ...] | TensorSpec | None
) -> list[TensorSpec]:
    both = TensorSpec(same_shape(y.shape, x.shape, "y"), x.dtype)
    return [reduction_bp_specs(both, grad_output, axis)] * 2
