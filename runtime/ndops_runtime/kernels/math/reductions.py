"""Ops that combine the elements along axes into one."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...values.dtypes import INT64, UINT64, is_float
from ...values.types import Array, DType
from ..numerics.accurate_sums import LONGEST_RUN
from ..numerics.axes import count_along, reduce_along, reduction_shape
from ..numerics.blocks import BLOCK, MANY
from ..numerics.precision import in_float32, wider_on_overflow
from ..numerics.sum_dtypes import checked_total, fit_in_seven_bytes, product_bound

# Their stubs take `keepdims` only by keyword, which is slower.
_sum: Callable[..., Array] = np.add.reduce
_product: Callable[..., Array] = np.multiply.reduce
# This `out` spares NumPy making a scalar that we would turn back into an array.
_AS_ARRAY: Any = ... if np.lib.NumpyVersion(np.__version__) >= "2.3.0" else None
_TOTALS = dict.fromkeys("?bhilq", INT64) | dict.fromkeys("BHILQ", UINT64)
"""The dtype of a total, by NumPy's code for the dtype of its booleans or integers."""
_UP_TO_32_BITS = "?bhiBHI"
_AXES_OF_A_MATRIX = {(0,), (1,), (-1,), (-2,)}


def reduce_sum(
    x: Array, axis: tuple[int, ...] | None, keepdims: bool, dtype: DType | None = None
) -> Array:
    """A few elements take a shorter way, if their sums can neither drift nor overflow."""
    code, size = x.dtype.char, x.size
    is_whole = axis is None and not keepdims
    if is_whole and dtype is None and code in "fd":
        if size <= LONGEST_RUN or (size <= BLOCK and x.flags.forc):
            return _sum(x, None, out=_AS_ARRAY)
    elif dtype is None and size < MANY and (not axis or len(axis) == 1 <= x.ndim):
        if is_whole and size <= LONGEST_RUN and code in _TOTALS:
            if abs(exact := sum(x.ravel().tolist())) < 2**63:
                return np.array(exact, _TOTALS[code])
        elif code in _UP_TO_32_BITS or (
            size <= LONGEST_RUN and (code in "fd" or (code in _TOTALS and fit_in_seven_bytes(x)))
        ):
            return _sum(x, axis, None, None, keepdims)
    return checked_total(partial(reduce_along, np.add, axis=axis, keepdims=keepdims), x, dtype)


@wider_on_overflow
def reduce_mean(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduce_along(np.add, x, axis, keepdims) / count_along(x, axis)


def reduce_max(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    if x.size:
        return reduce_along(np.maximum, x, axis, keepdims)
    lowest = -np.inf if is_float(x.dtype) else x.dtype.kind != "b" and np.iinfo(x.dtype).min
    return np.full(reduction_shape(x, axis, keepdims), lowest, x.dtype)


def reduce_min(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    if x.size:
        return reduce_along(np.minimum, x, axis, keepdims)
    highest = np.inf if is_float(x.dtype) else x.dtype.kind == "b" or np.iinfo(x.dtype).max
    return np.full(reduction_shape(x, axis, keepdims), highest, x.dtype)


def reduce_prod(
    x: Array, axis: tuple[int, ...] | None, keepdims: bool, dtype: DType | None = None
) -> Array:
    """A few integers are multiplied as Python's, which cannot overflow."""
    if dtype is None and x.size <= LONGEST_RUN and (not axis or len(axis) == 1 <= x.ndim):
        if (code := x.dtype.char) in "fd":
            return _product(x, axis, None, None, keepdims)
        if code in _TOTALS and x.ndim == 2 and axis in _AXES_OF_A_MATRIX and not keepdims:
            rows = (x if axis[0] % 2 else x.T).tolist()
            try:
                return np.fromiter(map(math.prod, rows), _TOTALS[code], len(rows))
            except OverflowError:
                pass  # `checked_total` explains it
        # The product of all the elements bounds that of each row, unless it is 0.
        exact = math.prod(x.ravel().tolist()) if code in _TOTALS else 0
        if exact and -(2**63) < exact < 2**63:
            if not keepdims and (axis is None or (x.ndim == 1 and axis in ((0,), (-1,)))):
                return np.array(exact, _TOTALS[code])
            return _product(x, axis, None, None, keepdims)
    multiply = partial(reduce_along, np.multiply, axis=axis, keepdims=keepdims)
    return checked_total(multiply, x, dtype, product_bound)


@in_float32
def reduce_logsumexp(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    peak = reduce_max(x, axis, keepdims=True)
    peak = np.where(np.isfinite(peak), peak, 0)
    with np.errstate(under="ignore"):
        sums = reduce_along(np.add, np.exp(x - peak), axis, keepdims)
    return np.asarray(np.log(sums) + peak.reshape(sums.shape))
