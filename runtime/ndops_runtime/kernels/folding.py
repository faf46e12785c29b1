"""Reductions of large arrays whose last axes are short.

NumPy's inner loop runs along the last axis, and costs as much to start as dozens of elements.
"""

import math

import numpy as np

from ..types import Array

_LARGE = 8192
_SHORT = 8
_LONG_ROW = 512


def folded(combine: np.ufunc, x: Array, axes: tuple[int, ...] | None, keepdims: bool) -> Array:
    """`combine.reduce` in the dtype of `x`, for a `combine` that may take the elements in any order."""
    if x.size < _LARGE or not axes or not x.flags.c_contiguous:
        return np.asarray(combine.reduce(x, axes, x.dtype, keepdims=keepdims))
    axes = tuple(sorted(np.lib.array_utils.normalize_axis_tuple(axes, x.ndim)))
    if len(axes) < x.ndim:
        if 0 in axes and x[0].size <= _LONG_ROW // _SHORT:
            x = _fewer_rows(combine, x)
        elif x.shape[axes[-1]] > 1 and math.prod(x.shape[axes[-1] :]) <= _SHORT:
            x = _joined_slices(combine, x, axes[-1])
            if len(axes) == 1:
                return x if keepdims else x.squeeze(axes)
    return np.asarray(combine.reduce(x, axes, x.dtype, keepdims=keepdims))


def _fewer_rows(combine: np.ufunc, x: Array) -> Array:
    """`x` with a shorter first axis that reduces to the same, by combining blocks of rows."""
    block = math.ceil(_LONG_ROW / x[0].size)
    whole = len(x) - len(x) % block
    blocks = x[:whole].reshape(-1, block, *x.shape[1:])
    return np.concatenate([combine.reduce(blocks, 0, x.dtype), x[whole:]])


def _joined_slices(combine: np.ufunc, x: Array, axis: int) -> Array:
    """`x` reduced along a short axis, which is kept."""
    first, second, *others = np.moveaxis(x, axis, 0)
    total = combine(first, second)
    for each in others:
        combine(total, each, out=total)
    return np.expand_dims(total, axis)
