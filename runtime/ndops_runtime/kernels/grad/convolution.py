"""The gradients of convolutions."""

from __future__ import annotations

from typing import Any

from ...values.specs import Shape, TensorSpec, same_shape
from ...values.types import Array
from ..cnn.convolution import convolution_specs
from ..cnn.convolution import kernel_length_of as kernel_length_of
from ..cnn.convolution import kernel_size_of as kernel_size_of
from ..numerics.precision import in_float32
from ..windows.convolution.gradients import bias_gradient, gradients, input_gradient
from ..windows.geometry import nd4j_windows, run_cached_rule, slides_of
from ..windows.layouts import concrete_shape, in_layout, standard_shape, to_standard
from ..windows.slides import Ints


@in_float32
def conv2d_bp(
    x: Array,
    weights: Array,
    grad_output: Array,
    bias: Array | None,
    weights_format: str,
    **options: Any,
) -> tuple[Array, Array, Array | None]:
    filters = to_standard(weights, weights_format)
    grad_x, grad_filters, grad_bias = convolved_back(x, filters, grad_output, bias, **options)
    return grad_x, in_layout(grad_filters, weights_format), grad_bias


def convolved_back(
    x: Array,
    filters: Array,
    grad: Array,
    bias: Array | None,
    data_format: str,
    groups: int = 1,
    **window: Any,
) -> tuple[Array, Array, Array | None]:
    """The gradients of `convolve_in_layout`, each laid out like its input."""
    x, grad = to_standard(x, data_format), to_standard(grad, data_format)
    slides = slides_of(nd4j_windows, filters.shape[2:], x.shape[2:], **window)
    # A depthwise convolution of no channels has no groups.
    grad_x, grad_filters = (
        gradients(x, filters, grad, slides, groups) if groups else (x.copy(), filters.copy())
    )
    grad_bias = None if bias is None else bias_gradient(grad).reshape(bias.shape)
    return in_layout(grad_x, data_format), grad_filters, grad_bias


@in_float32
def conv2d_input_bp(x_shape: Ints, weights: Array, grad_output: Array, **options: Any) -> Array:
    spec = run_cached_rule(conv2d_input_bp_specs, weights, grad_output, x_shape=x_shape, **options)
    layout, filters = options["data_format"], to_standard(weights, options["weights_format"])
    sizes = concrete_shape(standard_shape(spec, layout, "x")[2:])
    slides = slides_of(nd4j_windows, filters.shape[2:], sizes, **options)
    return in_layout(input_gradient(to_standard(grad_output, layout), filters, slides), layout)


def conv2d_input_bp_specs(
    weights: TensorSpec, grad_output: TensorSpec, x_shape: Ints | TensorSpec, **options: Any
) -> TensorSpec:
    rank = len(options["data_format"])
    shape: Shape = (None,) * rank
    if not isinstance(x_shape, TensorSpec):
        if len(x_shape) != rank or min(x_shape) < 0:
            raise ValueError(f"the shape must be {rank} sizes, not {x_shape}")
        shape = x_shape
    x = TensorSpec(shape, weights.dtype)
    output = convolution_specs(x, weights, None, **options)
    same_shape(grad_output.shape, output.shape, f"to come from shape {shape}, the data")
    return x
