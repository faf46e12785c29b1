"""The gradients of convolutions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...specs import TensorSpec, same_shape, spec_of
from ...stock import stock
from ...types import Array
from ..cnn.convolution import convolution_specs
from ..cnn.convolution import kernel_size_of as kernel_size_of
from ..cnn.convolving import bias_gradient, gradients
from ..cnn.layouts import from_standard, to_standard
from ..cnn.windows import Ints, PaddingMode, Window
from ..precision import in_float32

if TYPE_CHECKING:
    from ...graph.variable import Variable
    from ...op import Gradients


@in_float32
def conv2d_bp(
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
    specs = (
        spec_of(x),
        spec_of(weights),
        spec_of(grad_output),
        None if bias is None else spec_of(bias),
    )
    convolution_bp_specs(*specs, *options, data_format, weights_format)
    x, grad = to_standard(x, data_format), to_standard(grad_output, data_format)
    weights = to_standard(weights, weights_format)
    slides = Window(weights.shape[2:], *options).over(x.shape[2:])
    grad_bias = None if bias is None else bias_gradient(grad).reshape(bias.shape)
    grad_x, grad_weights = gradients(x, weights, grad, slides)
    return (
        np.ascontiguousarray(from_standard(grad_x, data_format)),
        np.ascontiguousarray(from_standard(grad_weights, weights_format)),
        grad_bias,
    )


def convolution_bp_specs(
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
    output = convolution_specs(
        x, weights, bias, stride, padding, dilation, padding_mode, data_format, weights_format
    )
    same_shape(grad_output.shape, output.shape, "grad_output")
    return [TensorSpec(each.shape, x.dtype) for each in (x, weights, bias) if each is not None]


def conv2d_bp_gradient(
    x: Variable,
    weights: Variable,
    grad_output: Variable,
    grad_grad_x: Variable,
    grad_grad_weights: Variable,
    grad_grad_bias: Variable | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    weights_format: str,
) -> Gradients:
    config: dict[str, Any] = {
        "stride": stride,
        "padding": padding,
        "dilation": dilation,
        "padding_mode": padding_mode,
        "data_format": data_format,
        "weights_format": weights_format,
    }
    # grad_x is linear in the weights and ignores x, and grad_weights is the reverse.
    crossed = stock.grad.conv2d_bp(grad_grad_x, grad_grad_weights, grad_output, **config)
    through_x = stock.cnn.conv2d(grad_grad_x, weights, grad_grad_bias, **config)
    through_weights = stock.cnn.conv2d(x, grad_grad_weights, **config)
    return {
        "x": crossed.grad_x,
        "weights": crossed.grad_weights,
        "bias": None,
        "grad_output": through_x + through_weights,
    }
