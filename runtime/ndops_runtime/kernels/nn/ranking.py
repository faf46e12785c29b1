"""Ops that rank the elements along the last axis."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.stock import stock
from ...values.dtypes import BOOL, INT64
from ...values.types import Array
from ..axes import nth_smallest
from ..ordering import greatest_first
from ..picking import shared_among_equals
from ..precision import in_float32

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable


@in_float32
def top_k(x: Array, k: int, sorted: bool) -> tuple[Array, Array]:
    if k == 1:
        indices = x.argmax(-1, keepdims=True)
    else:
        indices = greatest_first(x, k)
        if not sorted:
            indices.sort()
    return np.take_along_axis(x, indices, -1), indices.astype(INT64, copy=False)


def top_k_gradient(grad_values: Variable, x: Variable, indices: Variable) -> Gradients:
    base = stock.base
    starts = base.range(0, base.size(x), base.size_at(x, -1), dtype=INT64)
    places = base.reshape(base.reshape_as(starts, indices[..., :1]) + indices, -1)
    zeros = base.zeros_like(base.reshape(x, -1), dtype=grad_values.dtype)
    return {"x": base.reshape_as(base.scatter_add(zeros, places, base.reshape(grad_values, -1)), x)}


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


def nth_element_gradient(grad: Variable, x: Variable, output: Variable) -> Gradients:
    return {"x": shared_among_equals(grad, x, stock.base.expand_dims(output, -1), -1)}
