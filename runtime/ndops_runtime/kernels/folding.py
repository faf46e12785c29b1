"""Reductions of large arrays whose last axes are short.

NumPy's inner loop runs along the last axis, and costs as much to start as dozens of elements.
"""

import math

import numpy as np

from ..values.types import Array

_LARGE = 8192
_SHORT = 8
_LONG_ROW = 512
_EXTREMES = (np.maximum, np.minimum)


def folded(combine: np.ufunc, x: Array, axes: tuple[int, ...] | None, keepdims: bool) -> Array:
    """`combine.reduce` in the dtype of `x`, taking the elements in any order."""
    if x.size < _LARGE or not axes or not x.flags.c_contiguous:
        return np.asarray(combine.reduce(x, axes, x.dtype, keepdims=keepdims))
    axes = tuple(sorted(np.lib.array_utils.normalize_axis_tuple(axes, x.ndim)))
    if len(axes) < x.ndim:
        if 0 in axes and x[0].size <= _LONG_ROW // _SHORT:
            x = _fewer_rows(combine, x)
        elif x.shape[axes[-1]] > 1 and _is_narrow(x.shape[axes[-1] :]):
            x = _joined_slices(combine, x, axes[-1])
            if len(axes) == 1:
                return x if keepdims else x.squeeze(axes)
        elif axes == (x.ndim - 1,) and x.shape[-1] <= _LONG_ROW and combine in _EXTREMES:
            # This starts on a row in a third of the time that `reduce` takes.
            found = combine.reduceat(x.ravel(), np.arange(0, x.size, x.shape[-1]))
            return np.asarray(found).reshape(x.shape[:-1] + (1,) * keepdims)
    return np.asarray(combine.reduce(x, axes, x.dtype, keepdims=keepdims))


def _is_narrow(shape: tuple[int, ...]) -> bool:
    return shape[0] <= _SHORT and math.prod(shape[1:]) <= 4 and math.prod(shape) <= 2 * _SHORT


def _fewer_rows(combine: np.ufunc, x: Array) -> Array:
    """`x` with a shorter first axis that reduces to the same, by combining blocks of rows."""
    block = math.ceil(_LONG_ROW / x[0].size)
    whole = len(x) - len(x) % block
    blocks = x[:whole].reshape(-1, block, *x.shape[1:])
    return np.concatenate([combine.reduce(blocks, 0, x.dtype), x[whole:]])


def _joined_slices(combine: np.ufunc, x: Array, axis: int) -> Array:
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
