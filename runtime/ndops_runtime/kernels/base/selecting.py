"""Ops that pick elements by a condition."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from ...signature.slots import Slots
from ...values.dtypes import INT64, is_float
from ...values.specs import Shape, TensorSpec, broadcast_shapes, fits, product, same_shape
from ...values.types import Array
from ..gating import gated

_Shaped: TypeAlias = Array | TensorSpec
_LARGE = 1024


def select(condition: Array, x: Array, y: Array, broadcast: bool = True) -> Array:
    if x.shape == y.shape:
        fits_rows = x.ndim >= max(condition.ndim, 1) and condition.size == len(x)
        if fits_rows and not (broadcast and _has_two_readings(condition, x, y)):
            condition = condition.reshape(len(x), *(1,) * (x.ndim - 1))
    elif x.size >= _LARGE and is_float(x.dtype) and _is_plain_zero(y):
        return gated(x, condition)  # as gradients call it
    return np.where(condition, x, y)


def _is_plain_zero(y: Array) -> bool:
    return not y.ndim and not any(y.tobytes())


def _has_two_readings(condition: _Shaped, x: _Shaped, y: _Shaped) -> bool:
    """Whether a `condition` of several axes may both broadcast and pick rows, to other ends."""
    mask, shape = condition.shape, x.shape
    if mask is None or shape is None:
        return (mask is None or len(mask) > 1) and y.shape != () != shape
    if not 1 < len(mask) <= len(shape) or not fits(shape, y.shape):
        return False
    is_column = len(mask) == len(shape) and set(mask[1:]) == {1}
    pairs = zip(mask[::-1], shape[::-1], strict=False)
    broadcasts = all(own in (None, 1) or size in (None, own) for own, size in pairs)
    return broadcasts and not is_column and fits((product(mask),), shape[:1])


def select_decode(slots: Slots) -> dict[str, Any]:
    """ND4J's own calls have no bArg, and pick rows wherever they can."""
    tensors = dict(zip(("condition", "x", "y"), slots.inputs, strict=False))
    is_plain = len(tensors) < 3 or not _has_two_readings(**tensors)
    return tensors | {"broadcast": slots.b_args[0] if slots.b_args else is_plain}


def select_encode(condition: Any, x: Any, y: Any, broadcast: bool) -> Slots:
    if x is None or y is None:
        return Slots([tensor for tensor in (condition, x, y) if tensor is not None])
    differs = broadcast and _has_two_readings(condition, x, y)
    return Slots([condition, x, y], b_args=[True] if differs else [])


argwhere_decode, argwhere_encode = select_decode, select_encode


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


def argwhere(condition: Array, x: Array | None, y: Array | None, broadcast: bool = True) -> Array:
    check_paired(x, y)
    if x is None or y is None:
        return np.asarray(np.argwhere(condition), INT64)
    return select(condition, x, y, broadcast)


def argwhere_specs(condition: TensorSpec, x: TensorSpec | None, y: TensorSpec | None) -> TensorSpec:
    check_paired(x, y)
    if x is None or y is None:
        rank = None if condition.shape is None else len(condition.shape)
        return TensorSpec((true_count(condition), rank), INT64)
    return select_specs(condition, x, y)
