"""The gradients of convolution and pooling along any number of spatial axes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.stock import stock
from ...values.specs import TensorSpec, same_shape, spec_of
from ...values.types import Array
from ..cnn.convolution_nd import conv_nd_specs, frames_in, options_in, transposed_to
from ..cnn.convolving import weight_gradient
from ..cnn.framing import slides_over
from ..cnn.pooling import Divisor
from ..cnn.pooling_nd import framed, pooled_shape, window_in, window_sizes
from ..cnn.pools import for_long_sums, spread
from ..precision import in_float32

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable


@in_float32
def conv_nd_weights_bp(x: Array, weights: Array, grad_output: Array, **options: Any) -> Array:
    conv_nd_weights_bp_specs(spec_of(x), spec_of(weights), spec_of(grad_output), **options)
    slides = slides_over(frames_in(options, weights.shape[2:]), x.shape[2:])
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
        "grad_output": stock.cnn.conv_nd(x, grad, **options),
    }


@in_float32
def avg_pool_nd_bp(x: Array, grad_output: Array, divisor: Divisor, **window: Any) -> Array:
    avg_pool_nd_bp_specs(spec_of(x), spec_of(grad_output), **window)
    frames, slides = framed(x, window)
    shares = grad_output / window_sizes(frames, slides, divisor, x.dtype)
    totals = spread(for_long_sums(shares, max(window["kernel_size"])), slides)
    return totals.astype(x.dtype, copy=False)


def avg_pool_nd_bp_specs(x: TensorSpec, grad_output: TensorSpec, **values: Any) -> TensorSpec:
    same_shape(grad_output.shape, pooled_shape(x, values), "grad_output")
    return TensorSpec(x.shape, x.dtype)


def avg_pool_nd_bp_gradient(grad: Variable, divisor: Divisor, **values: Any) -> Gradients:
    means = stock.cnn.avg_pool_nd(grad, **window_in(values), divisor=divisor)
    return {"x": None, "grad_output": means}
