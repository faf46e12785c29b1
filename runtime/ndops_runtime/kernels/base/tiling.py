"""Ops that fill a larger tensor with copies of a smaller one."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from ...formulas.copied_elements import positions_of, routed_back
from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ...ops.op import Gradients
from ...signature.slots import Slots
from ...values.specs import (
    TensorSpec,
    one_axis,
    product,
    same_size,
)
from ...values.types import Array
from ..arguments.axis_specs import size_along, with_axis_replaced
from ..arguments.checks import check_size
from ..arguments.sizes import Sizes, shape_from, with_free_sizes


def broadcast_to(x: Array, shape: tuple[int, ...]) -> Array:
    if x.ndim > len(shape):  # an assignment would drop leading axes of size 1
        raise ValueError(f"cannot broadcast {x.shape} to {shape}")
    result = np.empty(shape, x.dtype)
    result[...] = x
    return result


def broadcast_to_specs(x: TensorSpec, shape: Sizes) -> TensorSpec:
    target = shape_from(shape)
    if x.shape is not None and target is not None:
        pairs = zip(x.shape[::-1], target[::-1], strict=False)
        if len(x.shape) > len(target) or any(
            own not in (None, 1, size) and size is not None for own, size in pairs
        ):
            raise ValueError(f"cannot broadcast {x.shape} to {target}")
    return TensorSpec(target, x.dtype)


def tile(x: Array, reps: tuple[int, ...]) -> Array:
    check_size(tile_specs(TensorSpec(x.shape, x.dtype), reps))
    return np.tile(x, reps)


def tile_specs(x: TensorSpec, reps: Sizes) -> TensorSpec:
    counts = shape_from(reps, "reps")
    if counts is None:
        return TensorSpec(with_free_sizes(x.shape), x.dtype)
    if x.shape is not None and len(x.shape) != len(counts):
        raise ValueError(f"reps has {len(counts)} values for {len(x.shape)} axes")
    return TensorSpec(
        tuple(map(product, zip(x.dims(len(counts), "x"), counts, strict=True))), x.dtype
    )


def repeat(x: Array, repeats: tuple[int, ...], axis: int) -> Array:
    check_size(repeat_specs(TensorSpec(x.shape, x.dtype), repeats, axis))
    return np.repeat(x, repeats, one_axis(axis, x.ndim))


def repeat_specs(x: TensorSpec, repeats: tuple[int, ...], axis: int) -> TensorSpec:
    shape_from(repeats, "repeats")
    size = size_along(x, axis)
    if len(repeats) == 1:
        return with_axis_replaced(x, axis, (product([size, *repeats]),))
    same_size(len(repeats), size, "the number of repeats and the size of the axis")
    return with_axis_replaced(x, axis, (sum(repeats),))


def repeat_decode(slots: Slots) -> dict[str, Any]:
    if not slots.i_args:
        raise ValueError("the iArgs must be the repeats and then the axis")
    return {"x": slots.get("inputs", 0), "repeats": slots.i_args[:-1], "axis": slots.i_args[-1]}


def repeat_encode(x: Any, repeats: tuple[int, ...], axis: int) -> Slots:
    return Slots([x], [*repeats, axis])


# It is a function, and not a formula, because the frozen schema of format 1 names it.
def repeat_gradient(grad: Variable, x: Variable, repeats: tuple[int, ...], axis: int) -> Gradients:
    return {"x": routed_back(grad, x, catalogue.base.repeat(positions_of(x), repeats, axis=axis))}


def meshgrid(xs: list[Array], indexing: Literal["ij", "xy"]) -> list[Array]:
    return list(np.meshgrid(*xs, indexing=indexing))
