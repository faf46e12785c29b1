"""Ops that fill a larger tensor with copies of a smaller one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...specs import TensorSpec, product
from ...stock import stock
from ...types import Array
from ..routing import positions_of, routed_back
from ..sizes import Sizes, shape_from

if TYPE_CHECKING:
    from ...graph.variable import Variable
    from ...op import Gradients


def broadcast_to(x: Array, shape: tuple[int, ...]) -> Array:
    return np.broadcast_to(x, shape).copy()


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
    tile_specs(TensorSpec(x.shape, x.dtype), reps)
    return np.tile(x, reps)


def tile_specs(x: TensorSpec, reps: Sizes) -> TensorSpec:
    counts = shape_from(reps, "reps")
    if counts is None:
        return TensorSpec(None if x.shape is None else (None,) * len(x.shape), x.dtype)
    if x.shape is not None and len(x.shape) != len(counts):
        raise ValueError(f"reps has {len(counts)} values for {len(x.shape)} axes")
    return TensorSpec(
        tuple(map(product, zip(x.dims(len(counts), "x"), counts, strict=True))), x.dtype
    )


def tile_gradient(grad: Variable, x: Variable, reps: Any) -> Gradients:
    return {"x": routed_back(grad, x, stock.base.tile(positions_of(x), reps))}
