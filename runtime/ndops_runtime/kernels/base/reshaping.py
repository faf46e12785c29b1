"""Ops that add, drop or merge axes, and keep the order of the elements."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from ...signature.slots import Slots
from ...values.specs import (
    Shape,
    TensorSpec,
    one_axis,
    sorted_axes,
)
from ...values.types import Array
from ..arguments.axis_specs import with_axis_inserted


def expand_dims(x: Array, axis: int) -> Array:
    """As in ND4J, a scalar becomes a vector whichever axis is named."""
    at = one_axis(axis, x.ndim + 1) if x.ndim else 0
    return x.reshape((*x.shape[:at], 1, *x.shape[at:]))


def expand_dims_specs(x: TensorSpec, axis: int | TensorSpec) -> TensorSpec:
    return with_axis_inserted(x, 0 if x.shape == () else axis, 1)


def _squeezed_shape(shape: Shape, axis: tuple[int, ...] | None) -> Shape | None:
    named = sorted_axes(axis, len(shape)) if shape else ()
    if any(shape[at] is None for at in named):
        return None
    return tuple(size for at, size in enumerate(shape) if size != 1 or at not in named)


def squeeze(x: Array, axis: tuple[int, ...] | None) -> Array:
    return x.reshape([size or 0 for size in _squeezed_shape(x.shape, axis) or ()])


def squeeze_specs(x: TensorSpec, axis: tuple[int, ...] | TensorSpec | None) -> TensorSpec:
    if x.shape is None or isinstance(axis, TensorSpec):
        return TensorSpec(None, x.dtype)
    return TensorSpec(_squeezed_shape(x.shape, axis), x.dtype)


def flatten(xs: list[Array], order: Literal["C", "F"]) -> Array:
    return np.concatenate([x.ravel(order) for x in xs])


def flatten_decode(slots: Slots) -> dict[str, Any]:
    code = slots.get("i_args", 0)
    return {"xs": list(slots.inputs), "order": {ord("c"): "C", ord("f"): "F"}.get(code, code)}


def flatten_encode(xs: Any, order: int) -> Slots:
    return Slots(xs, [ord("cf"[order])])


def flatten_2d(x: Array, axis: int) -> Array:
    rows = len(x) if axis == 1 else math.prod(x.shape[:axis])  # len is quicker
    return x.reshape(rows, -1 if rows else math.prod(x.shape[axis:]))
