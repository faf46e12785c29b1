"""Reductions of large arrays whose last axes are short.

NumPy's inner loop runs along the last axis, and costs as much to start as dozens of elements.
"""

import contextlib
import math

import numpy as np

from ...values.types import Array
from .blocks import unbuffered_rows
from .row_sums import row_sums

_LARGE = 8192
_LEAST_ROW_SUMS = 2**15  # with fewer elements, the checks of `row_sums` cost more than it saves
_SHORT = 8
_LONG_ROW = 512
_EXTREMES = (np.maximum, np.minimum)


def reduce_unordered(
    combine: np.ufunc, x: Array, axes: tuple[int, ...] | None, keepdims: bool
) -> Array:
    """`combine.reduce` in the dtype of `x`, taking the elements in any order."""
    if x.size < _LARGE or not x.flags.c_contiguous:
        return np.asarray(combine.reduce(x, axes, x.dtype, keepdims=keepdims))
    if combine is np.add and (sums := trailing_sums(axes, keepdims, x)) is not None:
        return sums
    axes = tuple(sorted(np.lib.array_utils.normalize_axis_tuple(axes, x.ndim))) if axes else axes
    if axes and len(axes) < x.ndim:
        if 0 in axes and x[0].size <= _LONG_ROW // _SHORT:
            x = _combine_row_blocks(combine, x)
        elif x.shape[axes[-1]] > 1 and _is_narrow(x.shape[axes[-1] :]):
            x = _combine_slices(combine, x, axes[-1])
            if len(axes) == 1:
                return x if keepdims else x.squeeze(axes)
        elif axes == (x.ndim - 1,) and x.shape[-1] <= _LONG_ROW and combine in _EXTREMES:
            # This starts on a row in a third of the time that `reduce` takes.
            found = combine.reduceat(x.ravel(), np.arange(0, x.size, x.shape[-1]))
            return np.asarray(found).reshape(x.shape[:-1] + (1,) * keepdims)
    is_float_product = combine is np.multiply and x.dtype.char in "fd"
    if is_float_product and x.shape[-1] >= _LONG_ROW and (axes is None or x.ndim - 1 in axes):
        # In another order, a product may leave the range where it did not.
        with contextlib.suppress(FloatingPointError), np.errstate(all="raise"):
            return np.asarray(combine.reduce(_halve_rows(x), axes, keepdims=keepdims))
    return np.asarray(combine.reduce(x, axes, x.dtype, keepdims=keepdims))


def _halve_rows(x: Array) -> Array:
    """Shorter rows with the same products. Along a row, NumPy multiplies one factor at a time."""
    while (half := x.shape[-1] // 2) >= _SHORT * _SHORT:
        with unbuffered_rows(_LONG_ROW):
            products = x[..., :half] * x[..., -half:]
        if x.shape[-1] % 2:
            products[..., 0] *= x[..., half]
        x = products
    return x


def trailing_sums(axes: tuple[int, ...] | None, keepdims: bool, *factors: Array) -> Array | None:
    """`row_sums` of one large array or of two, if `axes` are their last ones, and else None."""
    x = factors[0]
    if x.size < _LEAST_ROW_SUMS or x.dtype.char not in "fd" or axes == ():
        return None
    axes = np.lib.array_utils.normalize_axis_tuple(axes or range(x.ndim), x.ndim)
    kept = x.shape[: x.ndim - len(axes)]
    if min(axes) < len(kept) or not all(one.flags.c_contiguous for one in factors):
        return None
    rows = [one.reshape(math.prod(kept), -1) for one in factors]
    sums = row_sums(*rows) if rows[0].shape[1] > _SHORT // 2 else None
    return None if sums is None else sums.reshape(kept + (1,) * len(axes) * keepdims)


def _is_narrow(shape: tuple[int, ...]) -> bool:
    return shape[0] <= _SHORT and math.prod(shape[1:]) <= 4 and math.prod(shape) <= 2 * _SHORT


def _combine_row_blocks(combine: np.ufunc, x: Array) -> Array:
    """`x` with a shorter first axis that reduces to the same, by combining blocks of rows."""
    block = math.ceil(_LONG_ROW / x[0].size)
    whole = len(x) - len(x) % block
    blocks = x[:whole].reshape(-1, block, *x.shape[1:])
    return np.concatenate([combine.reduce(blocks, 0, x.dtype), x[whole:]])


def _combine_slices(combine: np.ufunc, x: Array, axis: int) -> Array:
    """`x` reduced along a short axis, which is kept."""
    width = math.prod(x.shape[axis + 1 :])
    total = np.empty((*x.shape[:axis], 1, *x.shape[axis + 1 :]), x.dtype)
    # Transposed and walked in C order, so that the inner loop runs along the long side.
    first, second, *others = x.reshape(-1, x.shape[axis], width).transpose(1, 2, 0)
    running = total.reshape(-1, width).T
    combine(first, second, out=running, order="C")
    for next_slice in others:
        combine(running, next_slice, out=running, order="C")
    return total
