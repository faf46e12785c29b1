"""Ops that put elements or slices in order."""

from __future__ import annotations

import numpy as np

from ...values.dtypes import INT64
from ...values.specs import TensorSpec, one_axis
from ...values.types import Array
from ..arguments.axis_specs import size_along, with_axis_replaced
from ..numerics.precision import in_float32
from ..numerics.row_order import stable_order


@in_float32
def sort(x: Array, axis: int, descending: bool) -> Array:
    ascending = np.sort(x, one_axis(axis, x.ndim))
    return np.flip(ascending, axis) if descending else ascending


@in_float32
def argsort(x: Array, axis: int, descending: bool) -> Array:
    axis = one_axis(axis, x.ndim)
    order = stable_order(x.swapaxes(axis, -1), descending)
    return order.swapaxes(axis, -1).astype(INT64, copy=False)


@in_float32
def unique_slices(x: Array, axis: int, sorted: bool) -> tuple[Array, Array, Array, Array]:
    axis = one_axis(axis, x.ndim)
    _, firsts, inverse, counts = np.unique(
        x, True, True, True, axis=axis if x.ndim > 1 else None, equal_nan=False
    )
    if not sorted:
        order = np.argsort(firsts)
        firsts, inverse, counts = firsts[order], np.argsort(order)[inverse], counts[order]
    return x.take(firsts, axis), firsts.astype(INT64), inverse.astype(INT64), counts.astype(INT64)


def unique_slices_specs(x: TensorSpec, axis: int) -> list[TensorSpec]:
    count = None if x.value is None else len(unique_slices(x.value, axis, sorted=True)[1])
    vectors = [TensorSpec((size,), INT64) for size in (count, size_along(x, axis), count)]
    return [with_axis_replaced(x, axis, (count,)), *vectors]
