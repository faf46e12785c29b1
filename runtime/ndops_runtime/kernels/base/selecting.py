"""Ops that pick elements by a condition."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from ...signature.binding import is_variable
from ...signature.slots import Slots
from ...values.dtypes import INT64
from ...values.specs import Shape, TensorSpec, broadcast_shapes, fits, product, same_shape
from ...values.types import Array
from ..numerics.bit_selection import fast_where

_Shaped: TypeAlias = Array | TensorSpec


def select(
    condition: Array, x: Array, y: Array, broadcast: bool = True, out: Array | None = None
) -> Array:
    picks_rows = not broadcast and x.shape == y.shape and x.ndim >= max(condition.ndim, 1)
    if picks_rows and condition.size == len(x):
        condition = condition.reshape(len(x), *(1,) * (x.ndim - 1))
    return fast_where(condition, x, y, out)


def may_pick_rows(condition: _Shaped, x: _Shaped, y: _Shaped) -> bool:
    """Whether ND4J might read `condition` as one flag for each row, where NumPy would broadcast."""
    mask, shape = condition.shape, x.shape
    if () in (mask, shape, y.shape) or not fits(shape, y.shape):
        return False
    if mask is None or shape is None:
        return True
    is_column = len(mask) == len(shape) and set(mask[1:]) <= {1}
    return len(mask) <= len(shape) and not is_column and fits((product(mask),), shape[:1])


def _may_broadcast_along_axes(mask: Shape | None, shape: Shape | None) -> bool:
    pairs = zip((mask or ())[::-1], (shape or ())[::-1], strict=False)
    return len(mask or ()) > 1 and all(
        own in (None, 1) or size in (None, own) for own, size in pairs
    )


def select_from_nd4j(
    condition: Any,
    x: Any = None,
    y: Any = None,
    broadcast: bool | None = None,
    is_stored: bool = False,
) -> dict[str, Any]:
    """ND4J picks rows wherever it can. In formats 1 and 2, only masks of several axes broadcast."""
    if x is None or y is None or (broadcast is not None and not is_stored):
        return {}
    condition, x, y = (one if is_variable(one) else np.asarray(one) for one in (condition, x, y))
    broadcasts = broadcast and _may_broadcast_along_axes(condition.shape, x.shape)
    return {"broadcast": False} if may_pick_rows(condition, x, y) and not broadcasts else {}


def select_encode(condition: Any, x: Any, y: Any, broadcast: bool) -> Slots:
    """ND4J's op has no bArg for `broadcast`, so write one only if it changes the result."""
    if x is None or y is None:
        return Slots([tensor for tensor in (condition, x, y) if tensor is not None])
    differs = broadcast and may_pick_rows(condition, x, y)
    return Slots([condition, x, y], b_args=[True] if differs else [])


def _shape_by_rows(condition: TensorSpec, x: TensorSpec, y: TensorSpec) -> Shape | None:
    """The result's shape if `condition` picks whole rows, or None if it cannot."""
    shape = same_shape(x.shape, y.shape, "x") if fits(x.shape, y.shape) else None
    if not shape or len(condition.shape or ()) > len(shape):
        return None
    return shape if fits((condition.size,), shape[:1]) else None


def select_specs(
    condition: TensorSpec, x: TensorSpec, y: TensorSpec, broadcast: bool
) -> TensorSpec:
    by_rows = None if broadcast else _shape_by_rows(condition, x, y)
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
    if x is not None and y is not None:
        return select(condition, x, y, broadcast)
    return np.array(condition.nonzero(), INT64).T if condition.ndim else np.argwhere(condition)


def argwhere_specs(
    condition: TensorSpec, x: TensorSpec | None, y: TensorSpec | None, broadcast: bool
) -> TensorSpec:
    check_paired(x, y)
    if x is None or y is None:
        rank = None if condition.shape is None else len(condition.shape)
        return TensorSpec((true_count(condition), rank), INT64)
    return select_specs(condition, x, y, broadcast)
