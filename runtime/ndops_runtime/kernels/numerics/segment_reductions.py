"""Combine the rows of an array by segment."""

from __future__ import annotations

import math

import numpy as np

from ...values.dtypes import FLOAT32, FLOAT64, is_float
from ...values.specs import Size, TensorSpec, same_size
from ...values.types import Array
from ..arguments.checks import check_indices

_BLOCK = 1 << 16  # elements scattered at a time, so that their indices stay in the cache
_LEAST_SPARSE = 1 << 18  # with fewer elements, loading SciPy and building a matrix cost too much
_LONG = 512  # float32 terms that can be added in a row with an error below 1e-5
_SAMPLED = 32  # of very many ids, one in this many is counted
_GOLDEN = (5**0.5 - 1) / 2


def check_id_per_row(x: Array | TensorSpec, segment_ids: Array | TensorSpec) -> None:
    if x.shape == ():
        raise ValueError("x must have at least one axis")
    rows = None if x.shape is None else x.shape[0]
    same_size(segment_ids.size, rows, "the numbers of segment_ids and of rows in x")


def check_num_segments(segment_ids: Array | None, count: Size) -> None:
    if count is not None and count < 0:
        raise ValueError(f"num_segments must not be negative, and is {count}")
    check_indices(segment_ids, count, "segment_ids")


def count_sorted_segments(segment_ids: Array) -> int:
    """The number of segments that ascending ids imply."""
    ids = segment_ids.ravel()
    if ids.size and (ids[0] < 0 or (ids[1:] < ids[:-1]).any()):
        raise ValueError("segment_ids must be in ascending order, and not negative")
    return int(ids[-1]) + 1 if ids.size else 0


def checked_ids(x: Array, segment_ids: Array, count: int) -> Array:
    """The ids as a vector that is safe to index with."""
    check_id_per_row(x, segment_ids)
    check_num_segments(segment_ids, count)
    return segment_ids.astype(np.intp, copy=False).ravel()


def segment_lengths(x: Array, ids: Array, count: int) -> Array:
    """Each segment's number of rows, or 1 if it has none, shaped to divide the results for `x`."""
    found = np.maximum(np.bincount(ids, minlength=count), 1)
    return np.asarray(found, x.dtype).reshape(count, *[1] * (x.ndim - 1))


def fold_rows(combine: np.ufunc, results: Array, x: Array, ids: Array) -> Array:
    """Fold each row of `x` into its row of the C-contiguous `results`."""
    # ufunc.at is fast only on flat arrays.
    flat, width = results.reshape(-1), math.prod(x.shape[1:])
    if width == 1:
        combine.at(flat, ids, x.ravel())
        return results
    columns, step = np.arange(width), max(_BLOCK // max(width, 1), 1)
    for start in range(0, len(x), step):
        cells = ids[start : start + step, None] * width + columns
        combine.at(flat, cells.ravel(), x[start : start + step].ravel())
    return results


def suits_sparse_sums(x: Array, count: int) -> bool:
    """Whether `sparse_sums` takes `x`, and is faster than `fold_rows`."""
    return x.size >= _LEAST_SPARSE and x.size > len(x) >= count and x.dtype.char in "fd"


def sparse_sums(x: Array, ids: Array, count: int, factor: int = 1) -> Array:
    """The segments' sums times `factor`, by a matrix with one entry for each row of `x`.

    SciPy does not check the ids.
    """
    from scipy.sparse import csc_array

    entries = np.full(len(x), factor, x.dtype), ids, np.arange(len(x) + 1)
    product: Array = csc_array(entries, shape=(count, len(x))) @ x.reshape(len(x), -1)
    return product.reshape(count, *x.shape[1:])


def would_drift(x: Array, ids: Array) -> bool:
    """Whether some segment is too long to be added up, row after row, in the dtype of `x`."""
    if x.dtype != FLOAT32 or len(ids) <= _LONG:
        return False
    if len(ids) <= _BLOCK:
        return bool(np.bincount(ids).max() > _LONG)
    # Counting all ids would add an eighth to the time, so a sample is counted. Steps of the
    # golden ratio spread it evenly, even if the ids repeat with some period.
    fractions = np.arange(len(ids) // _SAMPLED, dtype=np.uint32) * np.uint32(_GOLDEN * 2**32)
    sample = ids.take((fractions * (len(ids) / 2**32)).astype(np.intp))
    sample.sort()  # which is quicker than a table of counts for very many segments
    return bool((sample[_LONG // _SAMPLED :] == sample[: -(_LONG // _SAMPLED)]).any())


def segment_sums(x: Array, ids: Array, count: int) -> Array:
    if x.ndim == 1 and is_float(x.dtype):  # bincount adds in float64, as ND4J does here
        return np.bincount(ids, x, count).astype(x.dtype, copy=False)
    if would_drift(x, ids):
        return segment_sums(x.astype(FLOAT64), ids, count).astype(x.dtype)
    if suits_sparse_sums(x, count):
        return sparse_sums(x, ids, count)
    return fold_rows(np.add, np.zeros((count, *x.shape[1:]), x.dtype), x, ids)


def segment_products(x: Array, ids: Array, count: int) -> Array:
    return fold_rows(np.multiply, np.ones((count, *x.shape[1:]), x.dtype), x, ids)


def segment_extremes(
    combine: np.ufunc, x: Array, ids: Array, count: int, empty: Array | int = 0
) -> Array:
    """Each segment's np.maximum or np.minimum. One with no rows gives `empty`."""
    results = np.full((count, *x.shape[1:]), empty, x.dtype)
    # No start value suits every dtype, but any of a segment's own rows does.
    member = np.full(count, -1)
    member[ids] = np.arange(len(ids))
    results[member >= 0] = x[member[member >= 0]]
    with np.errstate(invalid="ignore"):  # ufunc.at warns when it merely passes a NaN on
        return fold_rows(combine, results, x, ids)
