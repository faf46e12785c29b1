"""Ops that rank the elements along the last axis."""

from __future__ import annotations

import numpy as np

from ...values.dtypes import BOOL, INT64
from ...values.types import Array
from ..numerics.axes import nth_smallest
from ..numerics.precision import in_float32
from ..numerics.row_order import greatest_first


@in_float32
def top_k(x: Array, k: int, sorted: bool) -> tuple[Array, Array]:
    if k == 1:
        indices = x.argmax(-1, keepdims=True)
    else:
        indices = greatest_first(x, k)
        if not sorted:
            indices.sort()
    return np.take_along_axis(x, indices, -1), indices.astype(INT64, copy=False)


@in_float32
def in_top_k(predictions: Array, targets: Array, k: int) -> Array:
    classes = np.arange(predictions.shape[1])
    exists = (targets >= 0) & (targets < len(classes))
    if not exists.any():
        return np.zeros(targets.shape, BOOL)
    columns = np.where(exists, targets, 0)[:, None]
    scores = np.take_along_axis(predictions, columns, 1)
    is_ahead = np.where(classes < columns, predictions >= scores, predictions > scores)
    return np.asarray(exists & ~np.isnan(scores[:, 0]) & (is_ahead.sum(1) < k))


@in_float32
def nth_element(x: Array, n: int, reverse: bool) -> Array:
    at = x.shape[-1] - 1 - n if reverse else n
    return nth_smallest(x, at)
