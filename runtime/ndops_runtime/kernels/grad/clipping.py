"""The gradients of limits on norms."""

from __future__ import annotations

import numpy as np

from ...values.types import Array
from ..math.clipping import norms_along, shrink_factors
from ..numerics.axes import axes_of, count_along
from ..numerics.precision import in_float32


@in_float32
def clip_by_norm_bp(
    x: Array, grad_output: Array, clip_norm: float, axis: tuple[int, ...] | None
) -> Array:
    norms = norms_along(x, axis)
    direction = np.divide(x, norms, out=np.zeros(x.shape), where=norms > clip_norm)
    along = (grad_output * direction).sum(axes_of(x, axis), keepdims=True)
    return np.asarray((grad_output - along * direction) * shrink_factors(norms, clip_norm), x.dtype)


def clip_by_avg_norm_bp(
    x: Array, grad_output: Array, clip_norm: float, axis: tuple[int, ...] | None
) -> Array:
    return clip_by_norm_bp(x, grad_output, clip_norm * count_along(x, axis), axis)
