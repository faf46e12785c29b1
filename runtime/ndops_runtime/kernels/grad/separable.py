"""The gradients of convolutions that filter each channel on its own."""

from __future__ import annotations

from typing import Any

from ...values.types import Array
from ..cnn.convolution import kernel_size_of as kernel_size_of
from ..cnn.separable import (
    channel_filters,
)
from ..cnn.separable import depth_kernel_size_of as depth_kernel_size_of
from ..numerics.precision import in_float32
from ..windows.layouts import in_layout, to_standard
from .convolution import convolved_back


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
