"""Ops that treat tensors as sets of values, and keep their order."""

from __future__ import annotations

import numpy as np

from ...values.dtypes import INT64
from ...values.specs import TensorSpec
from ...values.types import Array
from ..numerics.precision import in_float32
from ..numerics.row_order import stable_order


@in_float32
def unique_with_counts(x: Array) -> tuple[Array, Array, Array]:
    flat = x.ravel()
    ascending = stable_order(flat)
    values, is_new = flat[ascending], np.ones(len(flat), bool)
    is_new[1:] = values[1:] != values[:-1]
    starts = np.flatnonzero(is_new)
    firsts, counts = ascending[starts], np.append(starts[1:], len(flat)) - starts
    order = stable_order(firsts)
    places, indices = np.empty(len(order), INT64), np.empty(len(flat), INT64)
    places[order] = np.arange(len(order))
    indices[ascending] = places.repeat(counts)
    return flat[firsts[order]], indices, counts[order].astype(INT64, copy=False)


def unique_with_counts_specs(x: TensorSpec) -> list[TensorSpec]:
    values, indices = unique_specs(x)
    return [values, indices, TensorSpec(values.shape, INT64)]


def unique(x: Array) -> tuple[Array, Array]:
    return unique_with_counts(x)[:2]


def unique_specs(x: TensorSpec) -> list[TensorSpec]:
    count = None if x.value is None else len(unique(x.value)[0])
    return [TensorSpec((count,), x.dtype), TensorSpec((x.size,), INT64)]


@in_float32
def list_diff(x: Array, y: Array) -> tuple[Array, Array]:
    indices = np.flatnonzero(np.isin(x, y, invert=True))
    return x[indices], indices.astype(INT64, copy=False)


def list_diff_specs(x: TensorSpec, y: TensorSpec) -> list[TensorSpec]:
    count = None if x.value is None or y.value is None else len(list_diff(x.value, y.value)[0])
    return [TensorSpec((count,), x.dtype), TensorSpec((count,), INT64)]
