"""Reductions over the rows that share a segment id."""

from __future__ import annotations

import numpy as np

from ...values.specs import TensorSpec
from ...values.types import Array, DType
from ..numerics.precision import in_float32
from ..numerics.segment_reductions import (
    check_id_per_row,
    check_num_segments,
    checked_ids,
    count_sorted_segments,
    segment_extremes,
    segment_lengths,
    segment_products,
    segment_sums,
)
from ..numerics.sum_dtypes import checked_total, product_bound
from .casting import dtype_limit

_sums, _products = in_float32(segment_sums), in_float32(segment_products)


def unsorted_segment_specs(
    x: TensorSpec, segment_ids: TensorSpec, num_segments: int | TensorSpec | None
) -> TensorSpec:
    count = None if isinstance(num_segments, TensorSpec) else num_segments
    check_id_per_row(x, segment_ids)
    check_num_segments(segment_ids.value, count)
    return TensorSpec(None if x.shape is None else (count, *x.shape[1:]), x.dtype)


def segment_specs(x: TensorSpec, segment_ids: TensorSpec) -> TensorSpec:
    ids = segment_ids.value
    return unsorted_segment_specs(
        x, segment_ids, None if ids is None else count_sorted_segments(ids)
    )


def unsorted_segment_sum(
    x: Array, segment_ids: Array, num_segments: int, dtype: DType | None
) -> Array:
    ids = checked_ids(x, segment_ids, num_segments)
    return checked_total(lambda terms: _sums(terms, ids, num_segments), x, dtype)


@in_float32
def unsorted_segment_mean(x: Array, segment_ids: Array, num_segments: int) -> Array:
    ids = checked_ids(x, segment_ids, num_segments)
    return np.asarray(segment_sums(x, ids, num_segments) / segment_lengths(x, ids, num_segments))


@in_float32
def unsorted_segment_sqrt_n(x: Array, segment_ids: Array, num_segments: int) -> Array:
    ids = checked_ids(x, segment_ids, num_segments)
    return np.asarray(
        segment_sums(x, ids, num_segments) / np.sqrt(segment_lengths(x, ids, num_segments))
    )


def unsorted_segment_prod(
    x: Array, segment_ids: Array, num_segments: int, dtype: DType | None
) -> Array:
    ids = checked_ids(x, segment_ids, num_segments)
    return checked_total(
        lambda factors: _products(factors, ids, num_segments), x, dtype, product_bound
    )


def unsorted_segment_max(x: Array, segment_ids: Array, num_segments: int) -> Array:
    ids = checked_ids(x, segment_ids, num_segments)
    lowest = 0 if x.dtype.kind == "u" else -dtype_limit(x.dtype, "max")
    return segment_extremes(np.maximum, x, ids, num_segments, lowest)


def unsorted_segment_min(x: Array, segment_ids: Array, num_segments: int) -> Array:
    ids = checked_ids(x, segment_ids, num_segments)
    return segment_extremes(np.minimum, x, ids, num_segments, dtype_limit(x.dtype, "max"))


def segment_sum(x: Array, segment_ids: Array, dtype: DType | None) -> Array:
    return unsorted_segment_sum(x, segment_ids, count_sorted_segments(segment_ids), dtype)


def segment_mean(x: Array, segment_ids: Array) -> Array:
    return unsorted_segment_mean(x, segment_ids, count_sorted_segments(segment_ids))


def segment_prod(x: Array, segment_ids: Array, dtype: DType | None) -> Array:
    return unsorted_segment_prod(x, segment_ids, count_sorted_segments(segment_ids), dtype)


def segment_max(x: Array, segment_ids: Array) -> Array:
    count = count_sorted_segments(segment_ids)
    return segment_extremes(np.maximum, x, checked_ids(x, segment_ids, count), count)


def segment_min(x: Array, segment_ids: Array) -> Array:
    count = count_sorted_segments(segment_ids)
    return segment_extremes(np.minimum, x, checked_ids(x, segment_ids, count), count)
