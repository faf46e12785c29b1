"""ND4J's rarer ops that copy, reshape or take apart a tensor. Some are other names for ops."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ...values.specs import (
    Shape,
    Size,
    TensorSpec,
    reduced_shape,
    sorted_axes,
)
from ...values.types import Array
from ..arguments.subscripts import count_indexed_axes

_POINT, _INTERVAL, _WHOLE, _NEW_AXIS = range(4)


def order(x: Array, layout: Literal["C", "F"]) -> Array:
    return x.copy(layout)


def tear(x: Array, axis: tuple[int, ...]) -> list[Array]:
    axes = sorted_axes(axis, x.ndim)
    moved = np.moveaxis(x, axes, range(-len(axes), 0))
    return [moved[(*at, ...)] for at in np.ndindex(moved.shape[: x.ndim - len(axes)])]


def tear_specs(x: TensorSpec, axis: tuple[int, ...]) -> list[TensorSpec]:
    count = TensorSpec(reduced_shape(x.shape, axis, False), x.dtype).size
    if x.shape is None or count is None:
        raise ValueError("the sizes of the other axes must be known, since they count the outputs")
    return [
        TensorSpec(tuple(x.shape[at] for at in sorted_axes(axis, len(x.shape))), x.dtype)
    ] * count


def _decode_subscript(subscript: Array) -> int | slice | None:
    """Read one of ND4J's subscripts: its kind, two unused numbers, and its index or bounds."""
    kind, *rest = subscript.ravel().tolist() or [None]
    if kind == _POINT and len(rest) > 2 and rest[2] >= 0:
        return int(rest[2])
    if kind == _INTERVAL and len(rest) == 6 and min(rest[2:4]) >= 0 and rest[4] > 0:
        start, stop, step, inclusive = rest[2:]
        return slice(start, stop + 1 if inclusive > 0 else stop, step)
    if kind in (_WHOLE, _NEW_AXIS):
        return slice(None) if kind == _WHOLE else None
    raise ValueError(f"{subscript.tolist()} is no point, interval, whole axis or new axis")


def _view_shape(shape: Shape, items: list[int | slice | None]) -> Shape:
    if count_indexed_axes(items) > len(shape):
        raise ValueError(f"there are {count_indexed_axes(items)} subscripts for {len(shape)} axes")
    sizes = iter(shape)
    result: list[Size] = []
    for item in items:
        if item is None:
            result.append(1)
            continue
        size, end = next(sizes), item.stop or 0 if isinstance(item, slice) else item + 1
        if size is not None and end > size:
            raise ValueError(f"index {end - 1} is out of range for size {size}")
        if isinstance(item, slice):
            result.append(size if item.stop is None else len(range(end)[item]))
    return (*result, *sizes)


def create_view(x: Array, subscripts: list[Array]) -> Array:
    items = list(map(_decode_subscript, subscripts))
    _view_shape(x.shape, items)
    return x[(*items, ...)]


def create_view_specs(x: TensorSpec, subscripts: list[TensorSpec]) -> TensorSpec:
    items = [
        _decode_subscript(subscript.value)
        for subscript in subscripts
        if subscript.value is not None
    ]
    if x.shape is None or len(items) < len(subscripts):
        return TensorSpec(None, x.dtype)
    return TensorSpec(_view_shape(x.shape, items), x.dtype)
