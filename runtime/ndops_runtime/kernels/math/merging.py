"""Combine several tensors of one shape, element by element."""

import functools

import numpy as np

from ...values.dtypes import INT32, INT64
from ...values.specs import TensorSpec, same_shape, spec_of
from ...values.types import Array, DType
from ..precision import in_float32, wider_on_overflow
from ..summing import summed
from ..totals import totals


def merged_spec(xs: list[TensorSpec]) -> TensorSpec:
    if not xs:
        raise ValueError("xs must hold at least one tensor")
    shape = None
    for x in xs:
        shape = same_shape(x.shape, shape, "each of xs")
    return TensorSpec(shape, xs[0].dtype)


def _merged(combine: np.ufunc, xs: list[Array]) -> Array:
    merged_spec(list(map(spec_of, xs)))
    result = xs[0].copy()
    for x in xs[1:]:
        combine(result, x, out=result)
    return result


_added = in_float32(functools.partial(_merged, np.add))


def merge_add(xs: list[Array], dtype: DType | None) -> Array:
    if dtype is None and (not xs or xs[0].dtype.kind not in "biu"):
        return _added(xs)
    merged_spec(list(map(spec_of, xs)))
    return totals(lambda terms: summed(terms, 0), np.stack(xs), dtype)


@wider_on_overflow
def merge_avg(xs: list[Array]) -> Array:
    return np.divide(_merged(np.add, xs), len(xs))


def merge_max(xs: list[Array]) -> Array:
    return _merged(np.maximum, xs)


def merge_max_index(xs: list[Array], dtype: DType) -> Array:
    merge_max_index_specs(list(map(spec_of, xs)), dtype)
    return np.asarray(np.stack(xs).argmax(0), dtype)


def merge_max_index_specs(xs: list[TensorSpec], dtype: DType) -> TensorSpec:
    if dtype not in (INT32, INT64):
        raise ValueError(f"dtype must be int32 or int64, not {dtype}")
    return TensorSpec(merged_spec(xs).shape, dtype)
