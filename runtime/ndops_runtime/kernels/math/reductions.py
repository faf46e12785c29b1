"""Ops that combine the elements along axes into one."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...values.dtypes import INT64, UINT64, is_float
from ...values.types import Array, DType
from ..numerics.accurate_sums import LONGEST_RUN
from ..numerics.axes import count_along, reduce_along, reduction_shape
from ..numerics.blocks import BLOCK
from ..numerics.precision import in_float32, wider_on_overflow
from ..numerics.sum_dtypes import checked_total

_sum = np.add.reduce
# This `out` spares NumPy making a scalar that we would turn back into an array.
_AS_ARRAY: Any = ... if np.lib.NumpyVersion(np.__version__) >= "2.3.0" else None


def reduce_sum(
    x: Array, axis: tuple[int, ...] | None, keepdims: bool, dtype: DType | None = None
) -> Array:
    if axis is None and dtype is None and not keepdims:
        # The commonest call. Asking for the size is quicker than for the flags.
        if x.dtype.char in "fd" and (x.size <= LONGEST_RUN or (x.size <= BLOCK and x.flags.forc)):
            total: Array = _sum(x, None, x.dtype, out=_AS_ARRAY)
            return total
        if x.dtype.kind in "biu" and x.size <= LONGEST_RUN:
            exact = sum(x.ravel().tolist())  # Python's integers spare a check for overflow
            if -(2**63) <= exact < 2**63:
                return np.array(exact, UINT64 if x.dtype.kind == "u" else INT64)
    if dtype is not None or x.dtype.kind in "biu":
        return checked_total(lambda terms: reduce_along(np.add, terms, axis, keepdims), x, dtype)
    return reduce_along(np.add, x, axis, keepdims)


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
    return checked_total(
        lambda factors: reduce_along(np.multiply, factors, axis, keepdims), x, dtype, True
    )


@in_float32
def reduce_logsumexp(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    peak = reduce_max(x, axis, keepdims=True)
    peak = np.where(np.isfinite(peak), peak, 0)
    with np.errstate(under="ignore"):
        sums = reduce_along(np.add, np.exp(x - peak), axis, keepdims)
    return np.asarray(np.log(sums) + peak.reshape(sums.shape))
