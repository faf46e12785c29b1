"""Reductions of absolute values and squares."""

import numpy as np

from ...values.convert import checked_cast
from ...values.types import Array
from ..numerics.axes import dot_along, reduce_along, reduction_shape
from ..numerics.precision import in_float32, wider_on_overflow
from .arithmetic import magnitude
from .reductions import reduce_mean, reduce_min


def reduce_norm1(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduce_along(np.add, np.abs(x), axis, keepdims)


@in_float32
def reduce_sqnorm(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return dot_along(x, x, axis, keepdims)


@wider_on_overflow
def reduce_norm2(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return np.asarray(np.sqrt(reduce_sqnorm(x, axis, keepdims)))


def reduce_norm_max(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    if not x.size:
        return np.zeros(reduction_shape(x, axis, keepdims), x.dtype)
    return reduce_along(np.maximum, np.abs(x), axis, keepdims)


def reduce_abs_mean(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduce_mean(np.asarray(np.abs(x)), axis, keepdims)


def reduce_abs_min(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    if not x.size:
        return reduce_min(x, axis, keepdims)
    return checked_cast(reduce_min(magnitude(x), axis, keepdims), x.dtype)
