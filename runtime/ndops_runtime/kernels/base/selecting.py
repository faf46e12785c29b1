"""Ops that pick elements by a condition."""

from __future__ import annotations

import numpy as np

from ...values.dtypes import INT64
from ...values.specs import Shape, TensorSpec, broadcast_shapes, fits, same_shape
from ...values.types import Array


def select(condition: Array, x: Array, y: Array) -> Array:
    if x.ndim >= max(condition.ndim, 1) and x.shape == y.shape and condition.size == len(x):
        condition = condition.reshape(len(x), *(1,) * (x.ndim - 1))
    return np.where(condition, x, y)


def _shape_by_rows(condition: TensorSpec, x: TensorSpec, y: TensorSpec) -> Shape | None:
    """The result's shape if `condition` picks whole rows, or None if it cannot."""
    shape = same_shape(x.shape, y.shape, "x") if fits(x.shape, y.shape) else None
    if not shape or len(condition.shape or ()) > len(shape):
        return None
    return shape if fits((condition.size,), shape[:1]) else None


def select_specs(condition: TensorSpec, x: TensorSpec, y: TensorSpec) -> TensorSpec:
    by_rows = _shape_by_rows(condition, x, y)
    if by_rows is not None and None not in (condition.size, x.size, y.size):
        return TensorSpec(by_rows, x.dtype)
    try:
        shape = broadcast_shapes(condition.shape, x.shape, y.shape)
    except ValueError:
        if by_rows is None:
            raise
        return TensorSpec(by_rows, x.dtype)
    if shape is not None and by_rows is not None:  # only a run can tell which reading holds
        shape = tuple(a if a == b else None for a, b in zip(shape, by_rows, strict=True))
    return TensorSpec(shape, x.dtype)


def check_paired(x: object, y: object) -> None:
    if (x is None) != (y is None):
        raise ValueError("x and y must be given together, or not at all")


def true_count(condition: TensorSpec) -> int | None:
    return None if condition.value is None else int(np.count_nonzero(condition.value))


def argwhere(condition: Array, x: Array | None, y: Array | None) -> Array:
    check_paired(x, y)
    if x is None or y is None:
        return np.asarray(np.argwhere(condition), INT64)
    return select(condition, x, y)


def argwhere_specs(condition: TensorSpec, x: TensorSpec | None, y: TensorSpec | None) -> TensorSpec:
    check_paired(x, y)
    if x is None or y is None:
        rank = None if condition.shape is None else len(condition.shape)
        return TensorSpec((true_count(condition), rank), INT64)
    return select_specs(condition, x, y)
