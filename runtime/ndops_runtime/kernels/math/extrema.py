"""Ops that find where the extreme elements are."""

from collections.abc import Callable

import numpy as np

from ...values import convert
from ...values.types import Array, DType
from ..numerics.axes import as_rows, axes_of, from_rows, reduction_shape
from .arithmetic import magnitude


def _positions(
    find: Callable[[Array, int], Array],
    x: Array,
    axis: tuple[int, ...] | None,
    keepdims: bool,
    dtype: DType,
) -> Array:
    rows = as_rows(x, axes_of(x, axis))
    if not rows.shape[-1]:
        raise ValueError("there is no element to find along an empty axis")
    found = np.asarray(find(rows, -1))
    if found.dtype != dtype:
        found = convert.checked_cast(found, dtype)
    return found.reshape(reduction_shape(x, axis, keepdims))


def argmax(x: Array, axis: tuple[int, ...] | None, keepdims: bool, dtype: DType) -> Array:
    return _positions(np.argmax, x, axis, keepdims, dtype)


def argmin(x: Array, axis: tuple[int, ...] | None, keepdims: bool, dtype: DType) -> Array:
    return _positions(np.argmin, x, axis, keepdims, dtype)


def argmax_abs(x: Array, axis: tuple[int, ...] | None, keepdims: bool, dtype: DType) -> Array:
    return argmax(np.asarray(magnitude(x)), axis, keepdims, dtype)


def argmin_abs(x: Array, axis: tuple[int, ...] | None, keepdims: bool, dtype: DType) -> Array:
    return argmin(np.asarray(magnitude(x)), axis, keepdims, dtype)


def at_first_maxima(x: Array, axis: tuple[int, ...] | None, values: Array) -> Array:
    """Zeros like `x`, with one of `values` at each first maximum. One value may serve for all."""
    axes = axes_of(x, axis)
    rows = as_rows(x, axes)
    result = np.zeros(rows.shape, x.dtype)
    if x.size:
        winners = rows.argmax(-1, keepdims=True)
        marks = values.reshape(() if values.size == 1 else winners.shape)
        np.put_along_axis(result, winners, marks, -1)
    return from_rows(result, x.shape, axes)


def is_max(x: Array, axis: tuple[int, ...] | None) -> Array:
    return at_first_maxima(x, axis, np.array(1))
