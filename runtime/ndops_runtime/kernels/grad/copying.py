"""The gradients of ops that copy, reverse or tile a tensor."""

from __future__ import annotations

from typing import Any

from ...signature.slots import Slots
from ...values.specs import (
    TensorSpec,
    broadcast_shapes,
    same_shape,
    spec_of,
)
from ...values.types import Array
from ..base.reversing import reverse
from ..base.tiling import broadcast_to_specs
from ..gradient_tools.broadcasts import summed_to


def identity_bp(x: Array, grad_output: Array) -> Array:
    return grad_output.copy()


def reverse_bp(x: Array, grad_output: Array, axis: tuple[int, ...] | None) -> Array:
    return reverse(identity_bp(x, grad_output), axis)


def tile_bp(x: Array, grad_output: Array, reps: tuple[int, ...]) -> Array:
    copies = grad_output.reshape(
        [size for pair in zip(reps, x.shape, strict=True) for size in pair]
    )
    return summed_to(copies, tuple(n for size in x.shape for n in (1, size))).reshape(x.shape)


def tile_to_shape_bp(x: Array, grad_output: Array, shape: tuple[int, ...] | None) -> Array:
    broadcast_to_specs(spec_of(x), grad_output.shape)
    same_shape(grad_output.shape, shape, "grad_output")
    return summed_to(grad_output, x.shape)


def tile_to_shape_bp_from_nd4j() -> dict[str, None]:
    return {"shape": None}


def tile_to_shape_bp_specs(x: TensorSpec, grad_output: TensorSpec) -> TensorSpec:
    same_shape(grad_output.shape, broadcast_shapes(x.shape, grad_output.shape), "grad_output")
    return TensorSpec(x.shape, grad_output.dtype)


def tile_to_shape_bp_encode(x: Any, grad_output: Any, shape: tuple[int, ...] | None) -> Slots:
    """ND4J insists on iArgs, and never reads them."""
    sizes = shape or [-1 if size is None else size for size in grad_output.shape or (None,)]
    return Slots([x, grad_output], sizes)
