"""Ops that write updates into a copy of a tensor, by index."""

from __future__ import annotations

import numpy as np

from ...specs import Shape, TensorSpec, fits, product
from ...types import Array
from ..checks import check_indices
from ..precision import in_float32

_BLOCK = 2**16  # elements of flat indices that stay in cache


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


def _scattered(combine: np.ufunc, x: Array, indices: Array, updates: Array) -> Array:
    """`ufunc.at` is fast only on vectors, so rows are spelled out as flat positions."""
    _check_updates(x.shape, indices.shape, updates.shape)
    check_indices(indices, len(x))
    result = x.copy(order="C")
    if not updates.size:
        return result
    rows, updates = (
        indices.reshape(-1, 1).astype(np.intp, copy=False),
        updates.reshape(indices.size, -1),
    )
    width = updates.shape[1]
    columns, step = np.arange(width), max(_BLOCK // width, 1)
    for start in range(0, len(rows), step):
        positions = rows[start : start + step] * width + columns
        combine.at(
            result.reshape(-1), positions.reshape(-1), updates[start : start + step].reshape(-1)
        )
    return result


@in_float32
def scatter_add(x: Array, indices: Array, updates: Array) -> Array:
    return _scattered(np.add, x, indices, updates)
