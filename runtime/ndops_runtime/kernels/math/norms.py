"""Reductions of absolute values and squares."""

import numpy as np

from ...values.types import Array
from ..axes import kept_shape, reduced
from ..precision import in_float32
from .reductions import reduce_mean, reduce_min


def reduce_norm1(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduced(np.add, np.abs(x), axis, keepdims)


@in_float32
def reduce_sqnorm(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduced(np.add, np.square(x), axis, keepdims)


@in_float32
def reduce_norm2(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return np.asarray(np.sqrt(reduce_sqnorm(x, axis, keepdims)))


def reduce_norm_max(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    if not x.size:
        return np.zeros(kept_shape(x, axis, keepdims), x.dtype)
    # The absolute value of the lowest integer is negative.
    return np.asarray(np.maximum(reduced(np.maximum, np.abs(x), axis, keepdims), x.dtype.type(0)))


def reduce_abs_mean(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduce_mean(np.asarray(np.abs(x)), axis, keepdims)


def reduce_abs_min(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduce_min(np.abs(x), axis, keepdims)
