"""Steps of Barnes-Hut t-SNE, and the box tests of space-partitioning trees."""

from __future__ import annotations

import numpy as np

from ...ops.catalogue import catalogue
from ...values.dtypes import BOOL, INT32, is_float
from ...values.specs import (
    TensorSpec,
    broadcast_shapes,
    spec_of,
)
from ...values.types import Array
from ..arguments.checks import check_indices
from ..math.norms import reduce_norm2
from ..numerics.precision import in_float32, wider_on_overflow
from ..numerics.segment_reductions import segment_sums


def _entries(
    row_starts: Array, columns: Array, values: Array, row_count: int
) -> tuple[Array, Array, Array]:
    """Return the row, column and value of each entry in the first rows of a CSR matrix."""
    starts = row_starts.ravel()[: row_count + 1].astype(np.int64)
    check_indices(starts, min(columns.size, values.size) + 1, "row_starts")
    lengths = np.diff(starts)
    if (lengths < 0).any():
        raise ValueError("row_starts must not decrease")
    used = slice(starts[0], starts[-1])
    rows = np.repeat(np.arange(row_count), lengths)
    return rows, columns.ravel()[used].astype(np.int64), values.ravel()[used]


@wider_on_overflow
def barnes_edge_forces(
    row_starts: Array, columns: Array, values: Array, points: Array, row_count: int
) -> Array:
    rows, columns, values = _entries(row_starts, columns, values, row_count)
    check_indices(columns, len(points), "columns")
    offsets = points[rows] - points[columns]
    weights = values / (1 + np.square(offsets).sum(axis=1))
    return np.asarray(segment_sums(offsets * weights[:, None], rows, len(points)), points.dtype)


@in_float32
def barnes_gains(gains: Array, gradient: Array, step: Array) -> Array:
    adapted = np.where(np.sign(gradient) == np.sign(step), gains * 0.8, gains + 0.2)
    return np.asarray(np.maximum(adapted, 0.01), gains.dtype)


def _mirror_images(rows: Array, columns: Array, size: int) -> Array:
    """For each entry, the index of the one across the diagonal, or -1.

    Entries that repeat a position are paired off in turn, so that none counts twice.
    """
    keys, wanted = rows * size + columns, columns * size + rows
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    turn = np.argsort(order) - np.searchsorted(ordered, keys)
    found = np.searchsorted(ordered, wanted) + turn
    exists = found < np.searchsorted(ordered, wanted, side="right")
    return np.where(exists, order.take(found, mode="clip"), -1)


@in_float32
def barnes_symmetrized(
    row_starts: Array, columns: Array, values: Array, row_count: int | None
) -> tuple[Array, Array, Array]:
    size = row_starts.size - 1 if row_count is None else row_count
    rows, columns, values = _entries(row_starts, columns, values, size)
    check_indices(columns, size, "columns")
    mirrors = _mirror_images(rows, columns, size)
    means = catalogue.math.divide(values + np.where(mirrors < 0, 0, values[mirrors]), 2)
    # The first entry of a pair is written to its own row, and then to that of its column.
    is_first = (mirrors < 0) | (rows <= columns)
    written = np.column_stack([is_first, is_first & (rows != columns)])
    ends = np.column_stack([rows, columns])
    new_rows, new_columns = ends[written], ends[:, ::-1][written]
    new_values = np.column_stack([means, means])[written]
    order = np.argsort(new_rows, kind="stable")
    starts = np.searchsorted(new_rows[order], np.arange(size + 1))
    return (
        starts[None].astype(INT32),
        new_columns[None, order].astype(INT32),
        new_values[None, order],
    )


def barnes_symmetrized_specs(
    row_starts: TensorSpec, columns: TensorSpec, values: TensorSpec, row_count: int | None
) -> list[TensorSpec]:
    entries = None
    if row_starts.value is not None and columns.value is not None:
        zeros = np.zeros(columns.value.size)
        entries = barnes_symmetrized(row_starts.value, columns.value, zeros, row_count)[1].size
    return [
        TensorSpec((1, row_starts.size if row_count is None else row_count + 1), INT32),
        TensorSpec((1, entries), INT32),
        TensorSpec((1, entries), values.dtype),
    ]


def cell_contains(center: Array, half_width: Array, point: Array, dimensions: int) -> Array:
    cell_contains_specs(spec_of(center), spec_of(half_width), dimensions)
    if not is_float(center.dtype):  # the bounds of an integer cell could wrap around
        center = center.astype(np.float64)
    low, high, at = (
        np.ravel(vector)[:dimensions].astype(np.float64)
        for vector in (center - half_width, center + half_width, point)
    )
    return np.asarray(not ((at < low) | (at > high)).any())


def cell_contains_specs(center: TensorSpec, half_width: TensorSpec, dimensions: int) -> TensorSpec:
    cell = TensorSpec(broadcast_shapes(center.shape, half_width.shape), center.dtype)
    if cell.size is not None and dimensions > cell.size:
        raise ValueError(f"dimensions is {dimensions}, but the cell has only {cell.size}")
    return TensorSpec((), BOOL)


@in_float32
def knn_mindistance(point: Array, low: Array, high: Array) -> Array:
    gaps = point.ravel() - np.clip(point.ravel(), low.ravel(), high.ravel())
    return reduce_norm2(gaps, None, keepdims=False)
