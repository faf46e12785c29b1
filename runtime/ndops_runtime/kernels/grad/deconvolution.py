"""The gradients of transposed convolutions."""

from __future__ import annotations

from typing import Any

from ...values.types import Array
from ..cnn.convolution import kernel_size_of as kernel_size_of
from ..numerics.precision import in_float32
from ..windows.convolution.forward import convolve
from ..windows.convolution.gradients import bias_gradient, weight_gradient
from ..windows.geometry import nd4j_windows, slides_of
from ..windows.layouts import in_layout, to_standard


@in_float32
def deconv2d_bp(
    x: Array,
    weights: Array,
    grad_output: Array,
    bias: Array | None,
    data_format: str,
    weights_format: str,
    **window: Any,
) -> tuple[Array, Array, Array | None]:
    x, grad = to_standard(x, data_format), to_standard(grad_output, data_format)
    # The convolution that this op transposes runs from its output to its input.
    filters = to_standard(weights, weights_format).swapaxes(0, 1)
    slides = slides_of(nd4j_windows, filters.shape[2:], grad.shape[2:], **window)
    grad_x = convolve(grad, filters, slides, channels_last=data_format.endswith("C"))
    grad_weights = weight_gradient(grad, x, slides).swapaxes(0, 1)
    grad_bias = None if bias is None else bias_gradient(grad).reshape(bias.shape)
    return in_layout(grad_x, data_format), in_layout(grad_weights, weights_format), grad_bias
