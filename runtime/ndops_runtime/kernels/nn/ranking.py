"""Ops that rank the elements along the last axis."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.stock import stock
from ...values.dtypes import BOOL, INT64
from ...values.specs import Shape, TensorSpec, same_size, spec_of
from ...values.types import Array
from ..axes import nth_smallest
from ..picking import shared_among_equals
from ..precision import in_float32
from ..routing import positions_of, routed_back

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable


def _check_k(shape: Shape, k: int | None) -> None:
    if not shape:
        raise ValueError("x must have at least one axis")
    if k is not None and not 1 <= k <= (k if shape[-1] is None else shape[-1]):
        raise ValueError(f"k must be from 1 to the size of the last axis, {shape[-1]}, not {k}")


@in_float32
def top_k(x: Array, k: int, sorted: bool) -> tuple[Array, Array]:
    _check_k(x.shape, k)
    if k == 1:
        indices = x.argmax(-1, keepdims=True)
    else:
        # Sorting the mirror image puts the first of equal elements on top.
        indices = x.shape[-1] - 1 - np.argsort(x[..., ::-1], kind="stable")[..., : -k - 1 : -1]
        if not sorted:
            indices.sort()
    return np.take_along_axis(x, indices, -1), indices.astype(INT64, copy=False)


def top_k_specs(x: TensorSpec, k: int | TensorSpec) -> list[TensorSpec]:
    count = None if isinstance(k, TensorSpec) else k
    _check_k((None,) if x.shape is None else x.shape, count)
    shape = None if x.shape is None else (*x.shape[:-1], count)
    return [TensorSpec(shape, x.dtype), TensorSpec(shape, INT64)]


def top_k_gradient(grad_values: Variable, x: Variable, indices: Variable) -> Gradients:
    return {"x": routed_back(grad_values, x, positions_of(x)[..., :1] + indices)}


@in_float32
def in_top_k(predictions: Array, targets: Array, k: int) -> Array:
    in_top_k_specs(spec_of(predictions), spec_of(targets), k)
    classes = np.arange(predictions.shape[1])
    exists = (targets >= 0) & (targets < len(classes))
    if not exists.any():
        return np.zeros(targets.shape, BOOL)
    columns = np.where(exists, targets, 0)[:, None]
    scores = np.take_along_axis(predictions, columns, 1)
    is_ahead = np.where(classes < columns, predictions >= scores, predictions > scores)
    return np.asarray(exists & ~np.isnan(scores[:, 0]) & (is_ahead.sum(1) < k))


def in_top_k_specs(predictions: TensorSpec, targets: TensorSpec, k: int) -> TensorSpec:
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    rows, wanted = predictions.dims(2, "predictions")[0], targets.dims(1, "targets")[0]
    return TensorSpec((same_size(rows, wanted, "the numbers of predictions and targets"),), BOOL)


def _check_n(shape: Shape, n: int | None) -> None:
    if not shape:
        raise ValueError("x must have at least one axis")
    if n is not None and (n < 0 or (shape[-1] is not None and n >= shape[-1])):
        raise ValueError(f"n is {n}, which is out of range for a last axis of size {shape[-1]}")


@in_float32
def nth_element(x: Array, n: int, reverse: bool) -> Array:
    _check_n(x.shape, n)
    at = x.shape[-1] - 1 - n if reverse else n
    return nth_smallest(x, at)


def nth_element_specs(x: TensorSpec, n: int | TensorSpec) -> TensorSpec:
    _check_n((None,) if x.shape is None else x.shape, None if isinstance(n, TensorSpec) else n)
    return TensorSpec(None if x.shape is None else x.shape[:-1], x.dtype)


def nth_element_gradient(grad: Variable, x: Variable, output: Variable) -> Gradients:
    return {"x": shared_among_equals(grad, x, stock.base.expand_dims(output, -1), -1)}
