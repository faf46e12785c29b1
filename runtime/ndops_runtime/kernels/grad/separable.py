"""The gradients of convolutions that filter each channel on its own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...ops.catalogue import catalogue
from ...values.types import Array
from ..cnn.convolution import POINTWISE
from ..cnn.convolution import kernel_size_of as kernel_size_of
from ..cnn.separable import (
    channel_filters,
    depthwise_conv2d,
)
from ..cnn.separable import depth_kernel_size_of as depth_kernel_size_of
from ..numerics.precision import in_float32
from ..windows.layouts import in_layout, to_standard
from .convolution import conv2d_bp, convolved_back, second_derivative

if TYPE_CHECKING:
    from ...ops.op import Gradients


@in_float32
def depthwise_conv2d_bp(
    x: Array,
    weights: Array,
    grad_output: Array,
    bias: Array | None,
    weights_format: str,
    **options: Any,
) -> tuple[Array, Array, Array | None]:
    multiplier, channels, *kernel = to_standard(weights, weights_format).shape
    filters = channel_filters(weights, weights_format)
    grad_x, grad_filters, grad_bias = convolved_back(
        x, filters, grad_output, bias, groups=channels, **options
    )
    grad_weights = grad_filters.reshape(channels, multiplier, *kernel).swapaxes(0, 1)
    return grad_x, in_layout(grad_weights, weights_format), grad_bias


def depthwise_conv2d_bp_gradient(**values: Any) -> Gradients:
    return second_derivative(
        catalogue.cnn.depthwise_conv2d, catalogue.grad.depthwise_conv2d_bp, values
    )


@in_float32
def separable_conv2d_bp(
    x: Array,
    grad_output: Array,
    depth_weights: Array,
    point_weights: Array | None,
    bias: Array | None,
    **options: Any,
) -> tuple[Array, Array, Array | None, Array | None]:
    if point_weights is None:
        grad_x, grad_depth, grad_bias = depthwise_conv2d_bp(
            x, depth_weights, grad_output, bias, **options
        )
        return grad_x, grad_depth, None, grad_bias
    filtered = depthwise_conv2d(x, depth_weights, None, **options)
    grad_filtered, grad_point, grad_bias = conv2d_bp(
        filtered, point_weights, grad_output, bias, **options | POINTWISE
    )
    grad_x, grad_depth, _ = depthwise_conv2d_bp(x, depth_weights, grad_filtered, None, **options)
    return grad_x, grad_depth, grad_point, grad_bias
