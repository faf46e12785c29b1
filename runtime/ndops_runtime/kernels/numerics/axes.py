"""Work along several axes of an array at once."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ops.catalogue import catalogue
from ...signature.binding import is_variable
from ...values.dtypes import FLOAT32, INT64, is_half
from ...values.specs import reduced_shape, sorted_axes
from ...values.types import Array
from .accurate_sums import LONGEST_RUN, accurate_sum
from .blocks import BLOCK, MANY
from .row_sums import row_sums
from .short_axes import reduce_unordered, trailing_sums


def axes_of(x: Array, axis: Sequence[int] | None) -> tuple[int, ...]:
    """The axes that an `axis` argument names. As in ND4J, a scalar has an axis 0 to name."""
    return sorted_axes(axis, x.ndim or 1)[: x.ndim]


def every_axis(x: Any) -> Any:
    """All the axes of an array or a Variable: a tuple, or a Variable if the rank is not known."""
    if is_variable(x) and x.spec.shape is None:
        return catalogue.base.range(catalogue.base.rank(x), dtype=INT64)
    return tuple(range(len(np.shape(x))))


def axes_of_shape(shape: Any) -> Any:
    if is_variable(shape):
        return catalogue.base.range(catalogue.base.size(shape), dtype=INT64)
    return tuple(range(np.size(shape)))


def if_empty(axes: Any, others: Any) -> Any:
    """Return a Variable that holds `axes`, or `others` in the runs where `axes` is empty."""
    base = catalogue.base
    listed = base.cast(base.reshape(axes, -1), INT64)
    others = others if is_variable(others) else np.array(others, INT64)
    count = base.size(others) * base.cast(catalogue.math.equals(base.size(listed), 0), INT64)
    return base.concat([listed, base.gather(others, base.range(count, dtype=INT64))])


def reduction_shape(x: Array, axis: Sequence[int] | None, keepdims: bool) -> tuple[int, ...]:
    """The shape of a reduction of `x`."""
    return tuple(size or 0 for size in reduced_shape(x.shape, axis, keepdims) or ())


def as_rows(x: Array, axes: tuple[int, ...]) -> Array:
    """`x` with `axes` moved to the end, and merged there in C order."""
    others = [axis for axis in range(x.ndim) if axis not in axes]
    moved = x.transpose(*others, *axes)
    return moved.reshape(*moved.shape[: len(others)], math.prod(moved.shape[len(others) :]))


def from_rows(rows: Array, shape: tuple[int, ...], axes: tuple[int, ...]) -> Array:
    """Undo `as_rows` for an array of `shape`."""
    unmerged = rows.reshape(rows.shape[:-1] + tuple(shape[axis] for axis in axes))
    order = [*(axis for axis in range(len(shape)) if axis not in axes), *axes]
    return unmerged.transpose([order.index(axis) for axis in range(len(shape))])


def reduce_along(
    combine: np.ufunc, x: Array, axis: tuple[int, ...] | None, keepdims: bool
) -> Array:
    """`combine.reduce` along `axis`, in the dtype of `x`. 16-bit floats go by way of float32."""
    axes = axis
    if axis and (len(axis) > 1 or not x.ndim):  # NumPy reads one axis of an array as we do
        axes = axes_of(x, axis)
    if combine is np.add:
        return accurate_sum(x, axes, keepdims)
    if x.itemsize == 2 and is_half(x.dtype):
        return np.asarray(combine.reduce(x, axes, FLOAT32, keepdims=keepdims), x.dtype)
    return reduce_unordered(combine, x, axes, keepdims)


def dot_along(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    """The sums of `x * y`, which have one shape and dtype."""
    if x.size < MANY:
        return reduce_along(np.add, x * y, axis, keepdims)
    axes = axes_of(x, axis) if axis else axis
    sums = trailing_sums(axes, keepdims, x, y)
    has_many_columns = x.size > max(BLOCK, LONGEST_RUN * len(x))
    if sums is None and axes == (0,) and has_many_columns and x.dtype.char in "fd":
        sums = row_sums(np.moveaxis(x, 0, -1), np.moveaxis(y, 0, -1))
        sums = sums[None] if keepdims and sums is not None else sums
    return accurate_sum(np.asarray(x * y), axes, keepdims) if sums is None else sums


def nth_smallest(rows: Array, at: int) -> Array:
    """The element that sorting would put at place `at` of each row."""
    # Two places avoid NumPy's SIMD selection, which sorts long rows in full if values repeat.
    places = [at, at] if rows.shape[-1] > 4096 else [at]
    return np.asarray(np.partition(rows, places).take(at, -1))


def count_along(x: Array, axis: tuple[int, ...] | None) -> int:
    """How many elements each result of a reduction combines."""
    if axis is None:
        return x.size
    if len(axis) == 1 and -x.ndim <= axis[0] < x.ndim:  # the commonest call needs no sorting
        return int(x.shape[axis[0]])
    return math.prod([x.shape[at] for at in axes_of(x, axis)])
