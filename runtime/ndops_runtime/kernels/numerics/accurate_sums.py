"""Sums whose error depends on neither the axis nor the layout.

NumPy adds pairwise only along the axis that is innermost in memory. Along any other it adds
one row after another, and once a float32 total is 2**24 times a term, it stops growing. So no
total here takes more than `LONGEST_RUN` terms in a row.
"""

import math
from collections.abc import Callable

import numpy as np

from ...values.dtypes import FLOAT32, FLOAT64, is_float, is_half
from ...values.types import Array, DType
from .blocks import LONG_ROW
from .short_axes import reduce_unordered

LONGEST_RUN = 128
_FEW = 32  # once the array has shrunk by this factor, going on in float64 costs little
_sum: Callable[..., Array] = np.add.reduce


def accurate_sum(
    x: Array, axis: int | tuple[int, ...] | None = None, keepdims: bool = False
) -> Array:
    """`np.sum` in the dtype of `x`. 16-bit floats are added in float32, and rounded once."""
    axes = (axis,) if isinstance(axis, int) else axis
    if x.itemsize == 2 and is_half(x.dtype):
        return np.asarray(_float_sums(x, axes, keepdims, FLOAT32), x.dtype)
    is_short = x.size <= LONGEST_RUN or (
        axes and len(axes) == 1 and x.shape[axes[0]] <= LONGEST_RUN
    )
    if is_short or not is_float(x.dtype):
        return reduce_unordered(np.add, x, axes, keepdims)
    return np.asarray(_float_sums(x, axes, keepdims, x.dtype), x.dtype)


def _float_sums(x: Array, axes: tuple[int, ...] | None, keepdims: bool, dtype: DType) -> Array:
    """Add along `axes` in `dtype`. The result may have a wider dtype."""
    if axes is None:
        if x.flags.forc:
            return _numpy_sum(x, None, keepdims, dtype)
        axes = tuple(range(x.ndim))
    if not x.size or math.prod([x.shape[axis] for axis in axes]) <= LONGEST_RUN:
        return _numpy_sum(x, axes, keepdims, dtype)
    axes = tuple([axis % x.ndim for axis in axes])
    if x.flags.c_contiguous:
        sums = _in_memory_order(x, sorted(axes), dtype)
    else:
        order = sorted(range(x.ndim), key=lambda axis: -abs(x.strides[axis]))
        places = [order.index(axis) for axis in range(x.ndim)]
        sums = _in_memory_order(x.transpose(order), sorted(places[axis] for axis in axes), dtype)
        sums = sums.transpose(places)
    return sums if keepdims else sums.squeeze(axes)


def _numpy_sum(x: Array, axes: tuple[int, ...] | None, keepdims: bool, dtype: DType) -> Array:
    if x.dtype == dtype:
        return reduce_unordered(np.add, x, axes, keepdims)
    return np.asarray(_sum(x, axes, dtype, keepdims=keepdims))


def _in_memory_order(x: Array, axes: list[int], dtype: DType) -> Array:
    """Add along sorted `axes`, and keep them. The strides of `x` must be in descending order."""
    inner = tuple(axis for at, axis in enumerate(axes) if x.ndim - axis == len(axes) - at)
    if not x.flags.c_contiguous:
        inner = inner[-1:] if x.strides[-1] else ()
    few = x.size // _FEW
    if inner and math.prod(x.shape[inner[0] :]) > LONGEST_RUN:
        x = _numpy_sum(x, inner, True, dtype)
    for axis in axes:
        while x.shape[axis] > 1:
            if x.size <= few and dtype == FLOAT32:
                x, dtype = x.astype(FLOAT64), FLOAT64
            is_long = x.shape[axis] > LONGEST_RUN
            x = _add_runs(x, axis, dtype) if is_long else _numpy_sum(x, (axis,), True, dtype)
    return x


def _add_runs(x: Array, axis: int, dtype: DType) -> Array:
    """Shorten `axis`, by adding up runs of at most `LONGEST_RUN` elements."""
    runs = -(-x.shape[axis] // LONGEST_RUN)
    length, rest = divmod(x.shape[axis], runs)
    before = (slice(None),) * axis
    whole = x[(*before, slice(length * runs))]
    outer, inner = x.shape[:axis], x.shape[axis + 1 :]
    if math.prod(inner) >= LONG_ROW:  # a run of neighbours keeps its total in cache
        sums = _sum(whole.reshape(*outer, runs, length, *inner), axis + 1, dtype)
    else:  # runs that interleave give NumPy a long inner loop
        sums = _sum(whole.reshape(*outer, length, runs, *inner), axis, dtype)
    if rest:
        sums[(*before, slice(rest))] += x[(*before, slice(-rest, None))]
    return sums
