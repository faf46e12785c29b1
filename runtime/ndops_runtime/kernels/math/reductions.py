"""Ops that combine the elements along axes into one."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...values.dtypes import INT64, is_float
from ...values.types import Array, DType
from ..numerics.accurate_sums import LONGEST_RUN
from ..numerics.axes import count_along, reduce_along, reduction_shape
from ..numerics.blocks import BLOCK
from ..numerics.precision import in_float32, wider_on_overflow
from ..numerics.sum_dtypes import checked_total, product_bound, sum_bound

_sum = np.add.reduce
# This `out` spares NumPy making a scalar that we would turn back into an array.
_AS_ARRAY: Any = ... if np.lib.NumpyVersion(np.__version__) >= "2.3.0" else None
_SIGNED, _INTEGERS = "?bhilq", "?bhilqBHILQ"  # NumPy's codes for dtypes, with booleans


class _Total(NamedTuple):
    combine: Any
    """A ufunc. Its stub takes `keepdims` only by keyword, which is slower."""
    in_python: Callable[[list[int]], int]
    bound: Callable[[Array], float]


_SUM, _PRODUCT = _Total(np.add, sum, sum_bound), _Total(np.multiply, math.prod, product_bound)


def _total(
    kind: _Total, x: Array, axis: tuple[int, ...] | None, keepdims: bool, dtype: DType | None
) -> Array:
    """A sum or a product. A few elements take a shorter way, if they cannot overflow."""
    combine, in_python, bound = kind
    if dtype is None and x.size <= LONGEST_RUN and (not axis or len(axis) == 1 <= x.ndim):
        code = x.dtype.char
        if axis is None and not keepdims and code in _SIGNED:
            exact = in_python(x.ravel().tolist())
            if -(2**63) <= exact < 2**63:
                return np.array(exact, INT64)
        elif code in "fd" or (code in _INTEGERS and bound(x) < 2.0**63):
            total: Array = combine.reduce(x, axis, None, None, keepdims)
            return total
    return checked_total(
        partial(reduce_along, combine, axis=axis, keepdims=keepdims), x, dtype, bound
    )


def reduce_sum(
    x: Array, axis: tuple[int, ...] | None, keepdims: bool, dtype: DType | None = None
) -> Array:
    # The commonest call. Asking for the size is quicker than for the flags.
    is_whole = axis is None and dtype is None and not keepdims and x.dtype.char in "fd"
    if is_whole and (x.size <= LONGEST_RUN or (x.size <= BLOCK and x.flags.forc)):
        total: Array = _sum(x, None, x.dtype, out=_AS_ARRAY)
        return total
    return _total(_SUM, x, axis, keepdims, dtype)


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
    return _total(_PRODUCT, x, axis, keepdims, dtype)


@in_float32
def reduce_logsumexp(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    peak = reduce_max(x, axis, keepdims=True)
    peak = np.where(np.isfinite(peak), peak, 0)
    with np.errstate(under="ignore"):
        sums = reduce_along(np.add, np.exp(x - peak), axis, keepdims)
    return np.asarray(np.log(sums) + peak.reshape(sums.shape))
