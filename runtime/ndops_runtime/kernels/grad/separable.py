"""The gradients of convolutions that filter each channel on its own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.stock import stock
from ...signature.slots import Slots
from ...values.specs import TensorSpec, spec_of
from ...values.types import Array
from ..cnn.convolution import POINTWISE, optional_spec
from ..cnn.convolution import kernel_size_of as kernel_size_of
from ..cnn.convolving import bias_gradient, gradients
from ..cnn.layouts import in_layout, to_standard
from ..cnn.separable import (
    channel_filters,
    decode_separable,
    depthwise_conv2d,
    depthwise_conv2d_specs,
    encode_separable,
    separable_conv2d_specs,
)
from ..cnn.separable import depth_kernel_size_of as depth_kernel_size_of
from ..cnn.windows import Ints, PaddingMode, Window, without_unused_padding
from ..precision import in_float32
from .convolution import conv2d_bp, gradient_specs, second_derivative

if TYPE_CHECKING:
    from ...core.op import Gradients

_REQUIRED = ("x", "grad_output", "depth_weights")


@in_float32
def depthwise_conv2d_bp(
    x: Array,
    weights: Array,
    grad_output: Array,
    bias: Array | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    weights_format: str,
) -> tuple[Array, Array, Array | None]:
    options = (stride, padding, dilation, padding_mode)
    specs = (spec_of(x), spec_of(weights), spec_of(grad_output), optional_spec(bias))
    depthwise_conv2d_bp_specs(*specs, *options, data_format, weights_format)
    x, grad = to_standard(x, data_format), to_standard(grad_output, data_format)
    multiplier, channels, *kernel = to_standard(weights, weights_format).shape
    slides = Window(tuple(kernel), *options).over(x.shape[2:])
    filters = channel_filters(weights, weights_format)
    grad_x, grad_filters = (
        gradients(x, filters, grad, slides, channels) if channels else (x.copy(), filters.copy())
    )
    grad_weights = grad_filters.reshape(channels, multiplier, *kernel).swapaxes(0, 1)
    grad_bias = None if bias is None else bias_gradient(grad).reshape(bias.shape)
    return in_layout(grad_x, data_format), in_layout(grad_weights, weights_format), grad_bias


def depthwise_conv2d_bp_specs(
    x: TensorSpec,
    weights: TensorSpec,
    grad_output: TensorSpec,
    bias: TensorSpec | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    weights_format: str,
) -> list[TensorSpec]:
    output = depthwise_conv2d_specs(
        x, weights, bias, stride, padding, dilation, padding_mode, data_format, weights_format
    )
    return gradient_specs(grad_output, output, x, weights, bias)


def depthwise_conv2d_bp_gradient(**values: Any) -> Gradients:
    return second_derivative(stock.cnn.depthwise_conv2d, stock.grad.depthwise_conv2d_bp, values)


@in_float32
def separable_conv2d_bp(
    x: Array,
    grad_output: Array,
    depth_weights: Array,
    point_weights: Array | None,
    bias: Array | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    weights_format: str,
) -> tuple[Array, Array, Array | None, Array | None]:
    options = (stride, padding, dilation, padding_mode, data_format, weights_format)
    if point_weights is None:
        grad_x, grad_depth, grad_bias = depthwise_conv2d_bp(
            x, depth_weights, grad_output, bias, *options
        )
        return grad_x, grad_depth, None, grad_bias
    specs = (spec_of(x), spec_of(grad_output), spec_of(depth_weights), spec_of(point_weights))
    arguments = (*specs, optional_spec(bias), *options)
    separable_conv2d_bp_specs(*arguments)
    filtered = depthwise_conv2d(x, depth_weights, None, *options)
    grad_filtered, grad_point, grad_bias = conv2d_bp(
        filtered, point_weights, grad_output, bias, *POINTWISE, data_format, weights_format
    )
    grad_x, grad_depth, _ = depthwise_conv2d_bp(x, depth_weights, grad_filtered, None, *options)
    return grad_x, grad_depth, grad_point, grad_bias


def separable_conv2d_bp_specs(
    x: TensorSpec,
    grad_output: TensorSpec,
    depth_weights: TensorSpec,
    point_weights: TensorSpec | None,
    bias: TensorSpec | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    weights_format: str,
) -> list[TensorSpec]:
    inputs = (x, depth_weights, point_weights, bias)
    output = separable_conv2d_specs(
        *inputs, stride, padding, dilation, padding_mode, data_format, weights_format
    )
    return gradient_specs(grad_output, output, *inputs)


def separable_conv2d_bp_decode(slots: Slots) -> dict[str, Any]:
    return decode_separable(slots, _REQUIRED)


def separable_conv2d_bp_encode(**arguments: Any) -> Slots:
    return encode_separable(arguments, _REQUIRED)


depthwise_conv2d_bp_from_nd4j = separable_conv2d_bp_from_nd4j = without_unused_padding
