"""Tensors that are given by the coordinates of some of their elements."""

from __future__ import annotations

import numpy as np

from ...values.types import Array
from ..arguments.checks import check_indices


def sparse_to_dense(
    indices: Array, shape: tuple[int, ...], values: Array, fill_value: Array | None
) -> Array:
    dense = np.zeros(shape, values.dtype)
    if fill_value is not None:
        dense[...] = fill_value.reshape(())
    positions = np.zeros(values.size, np.int64)
    for size, along in zip(shape, indices.reshape(values.size, len(shape)).T, strict=True):
        check_indices(along, size)
        positions = positions * size + along.astype(np.int64)
    dense.reshape(-1)[positions] = values.ravel()
    return dense
