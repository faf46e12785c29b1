"""Reductions of absolute values and squares."""

import numpy as np

from ...types import Array
from ..axes import axes_of, reduced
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
    return np.asarray(np.abs(x).max(axes_of(x, axis), keepdims=keepdims, initial=0))


def reduce_abs_mean(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduce_mean(np.asarray(np.abs(x)), axis, keepdims)


def reduce_abs_min(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduce_min(np.abs(x), axis, keepdims)
