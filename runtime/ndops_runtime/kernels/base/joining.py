"""Ops that join tensors, and ops that take one apart."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from ...slots import Slots
from ...specs import Shape, Size, TensorSpec, one_axis, same_shape, total, with_rank
from ...types import Array


def _first(xs: list[TensorSpec]) -> TensorSpec:
    if not xs:
        raise ValueError("xs must hold at least one tensor")
    return xs[0]


def _with_size(shape: Shape, axis: int, size: Size) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def concat(xs: list[Array], axis: int) -> Array:
    return np.concatenate([x if x.ndim else x.reshape(1) for x in xs], axis)


def concat_specs(xs: list[TensorSpec], axis: int | TensorSpec) -> TensorSpec:
    dtype = _first(xs).dtype
    shapes = [x.shape or (1,) for x in xs if x.shape is not None]
    if not shapes:
        return TensorSpec(None, dtype)
    rank = len(shapes[0])
    if isinstance(axis, TensorSpec):
        return TensorSpec((None,) * rank, dtype)
    axis = one_axis(axis, rank)
    rest: Shape = (None,) * rank
    for shape in shapes:
        others = _with_size(with_rank(shape, rank, "each of xs"), axis, None)
        rest = same_shape(others, rest, f"apart from axis {axis}, each of xs") or rest
    length = total([shape[axis] for shape in shapes]) if len(shapes) == len(xs) else None
    return TensorSpec(_with_size(rest, axis, length), dtype)


def _part_size(size: Size, parts: int) -> Size:
    if parts < 1 or (size or 0) % parts:
        raise ValueError(f"cannot cut an axis of size {size} into {parts} equal parts")
    return None if size is None else size // parts


def split(x: Array, parts: int, axis: int) -> list[Array]:
    _part_size(x.shape[one_axis(axis, x.ndim)], parts)
    return np.split(x, parts, axis)


def split_specs(x: TensorSpec, parts: int, axis: int | TensorSpec) -> list[TensorSpec]:
    _part_size(None, parts)
    shape = x.shape
    if shape is not None and isinstance(axis, TensorSpec):
        shape = (None,) * len(shape)
    elif shape is not None and isinstance(axis, int):
        axis = one_axis(axis, len(shape))
        shape = _with_size(shape, axis, _part_size(shape[axis], parts))
    return [TensorSpec(shape, x.dtype)] * parts


def split_decode(slots: Slots) -> dict[str, Any]:
    """Of two inputs, ND4J takes the first that has one element for the axis."""
    x, axis = slots.get("inputs", 0), slots.get("inputs", 1)
    if axis is not None and _is_single(x) and not (_is_single(axis) and np.ndim(axis) < np.ndim(x)):
        x, axis = axis, x
    given = slots.get("i_args", 1)
    return {"x": x, "parts": slots.get("i_args", 0), "axis": axis if given is None else given}


def _is_single(tensor: Any) -> bool:
    shape = np.shape(tensor)
    return shape is not None and all(size == 1 for size in shape)


def stack(xs: list[Array], axis: int) -> Array:
    return np.stack(xs, axis)


def stack_specs(xs: list[TensorSpec], axis: int) -> TensorSpec:
    shape = functools.reduce(
        lambda known, x: same_shape(x.shape, known, "each of xs"), xs, _first(xs).shape
    )
    if shape is not None:
        axis = one_axis(axis, len(shape) + 1)
        shape = (*shape[:axis], len(xs), *shape[axis:])
    return TensorSpec(shape, xs[0].dtype)


def unstack(x: Array, axis: int) -> list[Array]:
    slices = np.moveaxis(x, one_axis(axis, x.ndim), 0)
    return [slices[at, ...] for at in range(len(slices))]


def unstack_specs(x: TensorSpec, axis: int) -> list[TensorSpec]:
    count = None if x.shape is None else x.shape[axis := one_axis(axis, len(x.shape))]
    if x.shape is None or count is None:
        raise ValueError(
            f"the size of axis {axis} must be known, since it is the number of outputs"
        )
    return [TensorSpec(x.shape[:axis] + x.shape[axis + 1 :], x.dtype)] * count
