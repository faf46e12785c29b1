"""The gradients of limits on norms."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...ops.catalogue import catalogue
from ...values.types import Array
from ..math.clipping import norms_along, shrinkage
from ..numerics.axes import axes_of, count_along
from ..numerics.precision import in_float32

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients


@in_float32
def clip_by_norm_bp(
    x: Array, grad_output: Array, clip_norm: float, axis: tuple[int, ...] | None
) -> Array:
    norms = norms_along(x, axis)
    direction = np.divide(x, norms, out=np.zeros(x.shape), where=norms > clip_norm)
    along = (grad_output * direction).sum(axes_of(x, axis), keepdims=True)
    return np.asarray((grad_output - along * direction) * shrinkage(norms, clip_norm), x.dtype)


def clip_by_avg_norm_bp(
    x: Array, grad_output: Array, clip_norm: float, axis: tuple[int, ...] | None
) -> Array:
    return clip_by_norm_bp(x, grad_output, clip_norm * count_along(x, axis), axis)


def _second_derivatives(
    grad: Variable, x: Variable, grad_output: Variable, limit: Variable | float, axis: Any
) -> Gradients:
    """Differentiate the gradient of the forward op, which is `limit * x / |x|` where it clips."""
    select = catalogue.base.select

    def dot(first: Variable, second: Variable) -> Variable:
        return catalogue.math.reduce_sum(first * second, axis, keepdims=True)

    norms = catalogue.math.reduce_norm2(x, axis, keepdims=True)
    is_clipped, is_kept = norms > limit, norms <= limit
    norms = select(is_clipped, norms, 1)
    unit, factor = x / norms, select(is_clipped, limit / norms, 0)
    along, output_along = dot(unit, grad), dot(unit, grad_output)
    bend = unit * (3 * along * output_along - dot(grad, grad_output))
    bend = bend - grad * output_along - grad_output * along
    return {
        "x": bend * factor / norms,
        "grad_output": (grad - unit * along) * factor + select(is_kept, grad, 0),
    }


def clip_by_norm_bp_gradient(
    grad: Variable, x: Variable, grad_output: Variable, clip_norm: float, axis: Any
) -> Gradients:
    return _second_derivatives(grad, x, grad_output, clip_norm, axis)


def clip_by_avg_norm_bp_gradient(
    grad: Variable, x: Variable, grad_output: Variable, clip_norm: float, axis: Any
) -> Gradients:
    counts = catalogue.math.reduce_sum(catalogue.base.ones_like(x), axis, keepdims=True)
    return _second_derivatives(grad, x, grad_output, counts * clip_norm, axis)
