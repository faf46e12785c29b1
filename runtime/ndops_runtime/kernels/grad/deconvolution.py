"""The gradients of transposed convolutions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.stock import stock
from ...values.specs import TensorSpec, spec_of
from ...values.types import Array
from ..cnn.convolution import kernel_size_of as kernel_size_of
from ..cnn.convolution import optional_spec
from ..cnn.convolving import bias_gradient, convolve, weight_gradient
from ..cnn.deconvolution import deconvolution_specs
from ..cnn.layouts import in_layout, to_standard
from ..cnn.windows import Ints, PaddingMode, Window, without_unused_padding
from ..precision import in_float32
from .convolution import gradient_specs, second_derivative

if TYPE_CHECKING:
    from ...core.op import Gradients


@in_float32
def deconv2d_bp(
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
    deconvolution_bp_specs(*specs, *options, data_format, weights_format)
    x, grad = to_standard(x, data_format), to_standard(grad_output, data_format)
    # The convolution that this op transposes runs from its output to its input.
    filters = to_standard(weights, weights_format).swapaxes(0, 1)
    slides = Window(filters.shape[2:], *options).over(grad.shape[2:])
    grad_x = convolve(grad, filters, slides, channels_last=data_format.endswith("C"))
    grad_weights = weight_gradient(grad, x, slides).swapaxes(0, 1)
    grad_bias = None if bias is None else bias_gradient(grad).reshape(bias.shape)
    return in_layout(grad_x, data_format), in_layout(grad_weights, weights_format), grad_bias


deconv3d_bp = deconv2d_bp


def deconvolution_bp_specs(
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
    output = deconvolution_specs(
        x, weights, bias, stride, padding, dilation, padding_mode, data_format, weights_format
    )
    return gradient_specs(grad_output, output, x, weights, bias)


def deconv2d_bp_gradient(**values: Any) -> Gradients:
    return second_derivative(stock.cnn.deconv2d, stock.grad.deconv2d_bp, values)


def deconv3d_bp_gradient(**values: Any) -> Gradients:
    return second_derivative(stock.cnn.deconv3d, stock.grad.deconv3d_bp, values)


deconv2d_bp_from_nd4j = deconv3d_bp_from_nd4j = without_unused_padding
