"""Ops that combine the elements along axes into one."""

import numpy as np

from ...dtypes import is_float
from ...types import Array
from ..axes import count_along, kept_shape, reduced
from ..precision import in_float32


def reduce_sum(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduced(np.add, x, axis, keepdims)


@in_float32
def reduce_mean(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduced(np.add, x, axis, keepdims) / count_along(x, axis)


def reduce_max(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    if x.size:
        return reduced(np.maximum, x, axis, keepdims)
    lowest = -np.inf if is_float(x.dtype) else x.dtype.kind != "b" and np.iinfo(x.dtype).min
    return np.full(kept_shape(x, axis, keepdims), lowest, x.dtype)


def reduce_min(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    if x.size:
        return reduced(np.minimum, x, axis, keepdims)
    highest = np.inf if is_float(x.dtype) else x.dtype.kind == "b" or np.iinfo(x.dtype).max
    return np.full(kept_shape(x, axis, keepdims), highest, x.dtype)


def reduce_prod(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduced(np.multiply, x, axis, keepdims)


@in_float32
def reduce_logsumexp(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    peak = reduce_max(x, axis, keepdims=True)
    peak = np.where(np.isfinite(peak), peak, 0)
    with np.errstate(under="ignore"):
        sums = reduced(np.add, np.exp(x - peak), axis, keepdims)
    return np.asarray(np.log(sums) + peak.reshape(sums.shape))
