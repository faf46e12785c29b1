"""Combine several tensors of one shape, element by element."""

import functools

import numpy as np

from ...values.types import Array, DType
from ..numerics.precision import in_float32, wider_on_overflow
from .reductions import reduce_sum


def _combine_all(combine: np.ufunc, xs: list[Array]) -> Array:
    result = xs[0].copy()
    for x in xs[1:]:
        combine(result, x, out=result)
    return result


_add_all = in_float32(functools.partial(_combine_all, np.add))


def merge_add(xs: list[Array], dtype: DType | None) -> Array:
    if dtype is None and xs[0].dtype.kind not in "biu":
        return _add_all(xs)
    return reduce_sum(np.array(xs), (0,), False, dtype)


@wider_on_overflow
def merge_avg(xs: list[Array]) -> Array:
    return np.divide(_combine_all(np.add, xs), len(xs))


def merge_max(xs: list[Array]) -> Array:
    return _combine_all(np.maximum, xs)


def merge_max_index(xs: list[Array], dtype: DType) -> Array:
    return np.asarray(np.array(xs).argmax(0), dtype)
