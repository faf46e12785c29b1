"""The gradients of limits on norms."""

from __future__ import annotations

import numpy as np

from ...values.specs import TensorSpec, reduced_shape, same_shape
from ...values.types import Array
from ..axes import axes_of, count_along
from ..math.clipping import norms_along, shrinkage
from ..precision import in_float32


def clip_bp_specs(
    x: TensorSpec, grad_output: TensorSpec, axis: tuple[int, ...] | None
) -> TensorSpec:
    reduced_shape(x.shape, axis, keepdims=True)
    return TensorSpec(same_shape(grad_output.shape, x.shape, "grad_output"), x.dtype)


@in_float32
def clip_by_norm_bp(
    x: Array, grad_output: Array, clip_norm: float, axis: tuple[int, ...] | None
) -> Array:
    same_shape(grad_output.shape, x.shape, "grad_output")
    norms = norms_along(x, axis)
    direction = np.divide(x, norms, out=np.zeros(x.shape), where=norms > clip_norm)
    along = (grad_output * direction).sum(axes_of(x, axis), keepdims=True)
    return np.asarray((grad_output - along * direction) * shrinkage(norms, clip_norm), x.dtype)


def clip_by_avg_norm_bp(
    x: Array, grad_output: Array, clip_norm: float, axis: tuple[int, ...] | None
) -> Array:
    return clip_by_norm_bp(x, grad_output, clip_norm * count_along(x, axis), axis)
