"""Ops that write updates into a copy of a tensor, by index."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...ops.catalogue import catalogue
from ...values import dtypes
from ...values.specs import (
    Shape,
    TensorSpec,
    fits,
    product,
    same_shape,
    spec_of,
)
from ...values.types import Array
from ..arguments.checks import check_indices
from ..arguments.coordinates import as_row_indices, gathered_shape
from ..arguments.sizes import Sizes, shape_from
from ..numerics.precision import in_float32
from ..numerics.segment_reductions import fold_rows, sparse_sums, suits_sparse_sums, would_drift


def _check_updates(x: Shape | None, indices: Shape | None, updates: Shape | None) -> None:
    if x == ():
        raise ValueError("x must have at least one axis")
    if x is None or indices is None:
        return
    if not fits(updates, indices + x[1:]) and not fits(updates, (product(indices), *x[1:])):
        raise ValueError(f"updates must have shape {indices + x[1:]}, not {updates}")


def scatter_specs(x: TensorSpec, indices: TensorSpec, updates: TensorSpec) -> TensorSpec:
    _check_updates(x.shape, indices.shape, updates.shape)
    check_indices(indices.value, x.shape[0] if x.shape else None)
    return x


def _scatter_rows(combine: np.ufunc, x: Array, indices: Array, updates: Array) -> Array:
    _check_updates(x.shape, indices.shape, updates.shape)
    check_indices(indices, len(x))
    result = x.copy(order="C")
    if not updates.size:
        return result
    ids = indices.astype(np.intp, copy=False).ravel()
    rows = updates.reshape(len(ids), *x.shape[1:])
    is_sum = combine in (np.add, np.subtract)
    if is_sum and would_drift(rows, ids):
        wide = dtypes.FLOAT64
        return _scatter_rows(combine, x.astype(wide), ids, rows.astype(wide)).astype(x.dtype)
    if is_sum and suits_sparse_sums(rows, len(x)):
        # Subtracting leaves a row without updates as it is, where adding would turn -0 into 0.
        result -= sparse_sums(rows, ids, len(x), -1 if combine is np.add else 1)
        return result
    return fold_rows(combine, result, rows, ids)


@in_float32
def scatter_add(x: Array, indices: Array, updates: Array) -> Array:
    return _scatter_rows(np.add, x, indices, updates)


@in_float32
def scatter_sub(x: Array, indices: Array, updates: Array) -> Array:
    return _scatter_rows(np.subtract, x, indices, updates)


@in_float32
def scatter_mul(x: Array, indices: Array, updates: Array) -> Array:
    return _scatter_rows(np.multiply, x, indices, updates)


@in_float32
def scatter_div(x: Array, indices: Array, updates: Array) -> Array:
    if dtypes.is_float(x.dtype):
        return _scatter_rows(np.divide, x, indices, updates)
    return scatter_in_turns(catalogue.math.divide, x, indices, updates)


def scatter_in_turns(
    combine: Callable[[Array, Array], Array], x: Array, indices: Array, updates: Array
) -> Array:
    """Combine rows with their updates in order, for a function that has no `ufunc.at`.

    Each turn applies one update to every row that still has one, so the number of turns is the most
    updates that any row gets.
    """
    scatter_specs(spec_of(x), spec_of(indices), spec_of(updates))
    rows, updates = indices.ravel(), updates.reshape(indices.size, *x.shape[1:])
    by_row = np.argsort(rows, kind="stable")
    turns = np.arange(len(rows)) - np.searchsorted(rows[by_row], rows[by_row])
    result = x.copy()
    for due in np.split(by_row[np.argsort(turns)], np.cumsum(np.bincount(turns))[:-1]):
        result[rows[due]] = combine(result[rows[due]], updates[due])
    return result


@np.errstate(invalid="ignore")  # unlike a call, `at` warns of a NaN that it passes on
def scatter_max(x: Array, indices: Array, updates: Array) -> Array:
    return _scatter_rows(np.maximum, x, indices, updates)


@np.errstate(invalid="ignore")
def scatter_min(x: Array, indices: Array, updates: Array) -> Array:
    return _scatter_rows(np.minimum, x, indices, updates)


def scatter_upd(x: Array, indices: Array, updates: Array) -> Array:
    scatter_specs(spec_of(x), spec_of(indices), spec_of(updates))
    result = x.astype(np.result_type(x, updates), "C")  # strings of either may be the longer
    result[indices.ravel()] = updates.reshape(indices.size, *x.shape[1:])
    return result


def _scatter_by_coordinates(
    scatter: Callable[[Array, Array, Array], Array], x: Array, indices: Array, updates: Array
) -> Array:
    scatter_nd_update_specs(spec_of(x), spec_of(indices), spec_of(updates))
    rows, positions = as_row_indices(x, indices)
    return scatter(rows, positions, updates).reshape(x.shape)


def scatter_nd(indices: Array, updates: Array, shape: tuple[int, ...]) -> Array:
    return scatter_nd_add(np.zeros(shape, updates.dtype), indices, updates)


def scatter_nd_specs(indices: TensorSpec, updates: TensorSpec, shape: Sizes) -> TensorSpec:
    return scatter_nd_update_specs(TensorSpec(shape_from(shape), updates.dtype), indices, updates)


def scatter_nd_add(x: Array, indices: Array, updates: Array) -> Array:
    return _scatter_by_coordinates(scatter_add, x, indices, updates)


def scatter_nd_sub(x: Array, indices: Array, updates: Array) -> Array:
    return _scatter_by_coordinates(scatter_sub, x, indices, updates)


def scatter_nd_update(x: Array, indices: Array, updates: Array) -> Array:
    return _scatter_by_coordinates(scatter_upd, x, indices, updates)


def scatter_nd_update_specs(x: TensorSpec, indices: TensorSpec, updates: TensorSpec) -> TensorSpec:
    same_shape(updates.shape, gathered_shape(x.shape, indices), "updates")
    return x
