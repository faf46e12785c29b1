"""Ops that move elements about without changing them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...signature.binding import is_variable
from ...signature.slots import Slots
from ...values.specs import Shape, TensorSpec, known_sizes, one_axis, product, same_size
from ...values.types import Array
from ..arguments.axis_specs import distinct_axes
from ..arguments.sizes import with_free_sizes

_C_LAYOUT, _F_LAYOUT = -99, -102


def roll(x: Array, shift: tuple[int, ...], axis: tuple[int, ...] | None) -> Array:
    if axis is None:
        flat, cut = x.ravel(), -sum(shift) % (x.size or 1)
        return np.concatenate((flat[cut:], flat[:cut])).reshape(x.shape)
    for places, along in _shift_axis_pairs(shift, axis):
        x = _roll_along(x, places, one_axis(along, x.ndim))
    return x


def _shift_axis_pairs(shift: tuple[int, ...], axis: tuple[int, ...]) -> zip[tuple[int, int]]:
    if len(shift) not in (1, len(axis)):
        raise ValueError(f"shift has {len(shift)} values for {len(axis)} axes")
    return zip(shift * len(axis) if len(shift) == 1 else shift, axis, strict=True)


def _roll_along(x: Array, places: int, axis: int) -> Array:
    cut = -places % (x.shape[axis] or 1)
    before = (slice(None),) * axis
    return np.concatenate((x[(*before, slice(cut, None))], x[(*before, slice(cut))]), axis)


def roll_specs(
    x: TensorSpec, shift: tuple[int, ...] | TensorSpec, axis: tuple[int, ...] | TensorSpec | None
) -> TensorSpec:
    if axis is not None and not isinstance(axis, TensorSpec) and x.shape is not None:
        for _, along in _shift_axis_pairs((0,) if isinstance(shift, TensorSpec) else shift, axis):
            one_axis(along, len(x.shape))
    return x


def roll_decode(slots: Slots) -> dict[str, Any]:
    x = slots.get("inputs", 0)
    if len(slots.inputs) > 1:
        return {"x": x, "shift": slots.inputs[1], "axis": slots.get("inputs", 2)}
    return {"x": x, "shift": slots.get("i_args", 0), "axis": slots.i_args[1:]}


def roll_encode(x: Any, shift: Any, axis: Any) -> Slots:
    """The iArgs hold one shift for all axes, so several shifts go as tensors."""
    if is_variable(shift) or is_variable(axis):
        return Slots([x, shift] if axis is None else [x, shift, axis])
    if not axis or len(set(shift)) == 1:
        return Slots([x], [shift[0], *axis] if axis else [sum(shift)])
    return Slots([x, np.array(shift, np.int32), np.array(axis, np.int32)])


transpose = np.ndarray.transpose


def transpose_specs(x: TensorSpec, axes: tuple[int, ...] | TensorSpec | None) -> TensorSpec:
    if isinstance(axes, TensorSpec):
        return TensorSpec(with_free_sizes(x.shape), x.dtype)
    if axes is None:
        return TensorSpec(None if x.shape is None else x.shape[::-1], x.dtype)
    shape = x.dims(len(axes), "x")
    return TensorSpec(tuple(shape[axis] for axis in distinct_axes(axes, len(shape))), x.dtype)


def reshape(x: Array, shape: tuple[int, ...]) -> Array:
    if x.size and min(shape, default=0) >= -1:
        return x.reshape(shape)
    return x.reshape([size or 0 for size in _resolve_shape(x.shape, shape)])


def _resolve_shape(old: Shape, new: tuple[int, ...]) -> Shape:
    """Work out the -1 in `new`. If both shapes are empty, ND4J compares their nonzero sizes."""
    if min(new, default=0) < -1 or new.count(-1) > 1:
        raise ValueError(f"shape {new} may have one -1, and no other negative size")
    resolved: Shape = new
    if -1 in new:
        known = product([size for size in old if size != 0 or 0 not in new])
        rest = None if known is None else known // math.prod(size for size in new if size > 0)
        resolved = tuple(rest if size == -1 else size for size in new)
    before, after = product(old), product(resolved)
    if before is not None and after is not None and before != after:
        raise ValueError(f"cannot reshape {old} to {new}")
    return resolved


def reshape_specs(x: TensorSpec, shape: tuple[int, ...] | TensorSpec) -> TensorSpec:
    sizes = known_sizes(shape)
    if sizes is None or None in sizes:
        return TensorSpec(sizes and tuple(None if size == -1 else size for size in sizes), x.dtype)
    known = tuple(size or 0 for size in sizes)
    return TensorSpec(_resolve_shape((None,) if x.shape is None else x.shape, known), x.dtype)


def reshape_decode(slots: Slots) -> dict[str, Any]:
    sizes = slots.i_args[1:] if slots.get("i_args", 0) in (_C_LAYOUT, _F_LAYOUT) else slots.i_args
    return {
        "x": slots.get("inputs", 0),
        "shape": slots.inputs[1] if len(slots.inputs) > 1 else sizes,
    }


def reshape_encode(x: Any, shape: Any) -> Slots:
    return Slots([x, shape]) if is_variable(shape) else Slots([x], [_C_LAYOUT, *shape])


def reshape_as(x: Array, other: Array) -> Array:
    return x.reshape(other.shape)


def reshape_as_specs(x: TensorSpec, other: TensorSpec) -> TensorSpec:
    same_size(x.size, other.size, "the numbers of elements in x and other")
    return TensorSpec(other.shape, x.dtype)
