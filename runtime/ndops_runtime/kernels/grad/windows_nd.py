"""The gradients of convolution and pooling along any number of spatial axes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from ...ops.catalogue import catalogue
from ...values.specs import TensorSpec, same_shape
from ...values.types import Array
from ..arguments.sizes import sizes_of, stack_sizes
from ..cnn.convolution_nd import conv_nd_specs, options_in, transposed_to
from ..cnn.pooling_nd import pooling_slides, window_in, window_sizes
from ..numerics.precision import in_float32
from ..windows.convolution.gradients import weight_gradient
from ..windows.geometry import run_cached_rule, slides_of, windows_of
from ..windows.pooling import Divisor, average_pool_gradient, max_pool_gradient

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients


@in_float32
def conv_nd_weights_bp(x: Array, weights: Array, grad_output: Array, **options: Any) -> Array:
    run_cached_rule(conv_nd_weights_bp_specs, x, weights, grad_output, **options)
    slides = slides_of(windows_of, weights.shape[2:], x.shape[2:], **options)
    return weight_gradient(x, grad_output, slides, options["groups"])


def conv_nd_weights_bp_specs(
    x: TensorSpec, weights: TensorSpec, grad_output: TensorSpec, **options: Any
) -> TensorSpec:
    same_shape(grad_output.shape, conv_nd_specs(x, weights, None, **options).shape, "grad_output")
    return TensorSpec(weights.shape, x.dtype)


def conv_nd_weights_bp_gradient(
    grad: Variable, x: Variable, grad_output: Variable, **values: Any
) -> Gradients:
    options = options_in(values)
    return {
        "x": transposed_to(x, grad_output, grad, options),
        "weights": None,
        "grad_output": catalogue.cnn.conv_nd(x, grad, **options),
    }


@in_float32
def max_pool_nd_bp(x: Array, grad_output: Array, **window: Any) -> Array:
    return max_pool_gradient(x, grad_output, run_cached_rule(pooling_slides, x, **window))


def max_pool_nd_bp_definition(x: Variable, grad_output: Variable, **values: Any) -> Variable:
    base, indices = catalogue.base, catalogue.cnn.argmax_pool_nd(x, **window_in(values))
    shares = base.select(indices >= 0, grad_output, 0)  # a window may hold nothing but padding
    planes, places, updates = map(_as_planes, (base.zeros_like(x), indices, shares))
    totals = base.scatter_elements(planes, places, updates, axis=2, reduction="add")
    return base.reshape_as(totals, x)


def _as_planes(x: Variable) -> Variable:
    batch, channels, *sizes = sizes_of(x)
    return catalogue.base.reshape(x, stack_sizes([batch, channels, math.prod(sizes)]))


@in_float32
def avg_pool_nd_bp(x: Array, grad_output: Array, divisor: Divisor, **window: Any) -> Array:
    slides = run_cached_rule(pooling_slides, x, **window)
    totals = average_pool_gradient(grad_output, slides, window_sizes(slides, divisor, **window))
    return totals.astype(x.dtype, copy=False)


def avg_pool_nd_bp_gradient(grad: Variable, divisor: Divisor, **values: Any) -> Gradients:
    means = catalogue.cnn.avg_pool_nd(grad, **window_in(values), divisor=divisor)
    return {"x": None, "grad_output": means}
