"""The gradients of convolutions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ...core.stock import stock
from ...values.specs import Shape, TensorSpec, same_shape, spec_of
from ...values.types import Array
from ..cnn.convolution import convolution_specs, optional_spec
from ..cnn.convolution import kernel_length_of as kernel_length_of
from ..cnn.convolution import kernel_size_of as kernel_size_of
from ..cnn.convolving import bias_gradient, gradients, input_gradient
from ..cnn.layouts import in_layout, to_standard
from ..cnn.windows import Ints, PaddingMode, Window, window_of, without_unused_padding
from ..precision import in_float32

if TYPE_CHECKING:
    from ...core.op import Gradients

_OPTIONS = ("stride", "padding", "dilation", "padding_mode", "data_format", "weights_format")


@in_float32
def conv2d_bp(
    x: Array,
    weights: Array,
    grad_output: Array,
    bias: Array | None,
    stride: int | Ints,
    padding: int | Ints,
    dilation: int | Ints,
    padding_mode: PaddingMode,
    data_format: str,
    weights_format: str,
) -> tuple[Array, Array, Array | None]:
    options = (stride, padding, dilation, padding_mode)
    specs = (spec_of(x), spec_of(weights), spec_of(grad_output), optional_spec(bias))
    convolution_bp_specs(*specs, *options, data_format, weights_format)
    x, grad = to_standard(x, data_format), to_standard(grad_output, data_format)
    weights = to_standard(weights, weights_format)
    slides = window_of(weights.shape[2:], *options).over(x.shape[2:])
    grad_bias = None if bias is None else bias_gradient(grad).reshape(bias.shape)
    grad_x, grad_weights = gradients(x, weights, grad, slides)
    return in_layout(grad_x, data_format), in_layout(grad_weights, weights_format), grad_bias


conv1d_bp = conv2d_bp
conv3d_bp = conv2d_bp


def convolution_bp_specs(
    x: TensorSpec,
    weights: TensorSpec,
    grad_output: TensorSpec,
    bias: TensorSpec | None,
    stride: int | Ints,
    padding: int | Ints,
    dilation: int | Ints,
    padding_mode: PaddingMode,
    data_format: str,
    weights_format: str,
) -> list[TensorSpec]:
    output = convolution_specs(
        x, weights, bias, stride, padding, dilation, padding_mode, data_format, weights_format
    )
    return gradient_specs(grad_output, output, x, weights, bias)


def gradient_specs(
    grad_output: TensorSpec, output: TensorSpec, *inputs: TensorSpec | None
) -> list[TensorSpec]:
    """The gradients of those inputs that are present, if `grad_output` fits the output."""
    same_shape(grad_output.shape, output.shape, "grad_output")
    return [TensorSpec(spec.shape, output.dtype) for spec in inputs if spec is not None]


@in_float32
def conv2d_input_bp(
    x_shape: Ints,
    weights: Array,
    grad_output: Array,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    weights_format: str,
) -> Array:
    options = (stride, padding, dilation, padding_mode)
    conv2d_input_bp_specs(
        x_shape, spec_of(weights), spec_of(grad_output), *options, data_format, weights_format
    )
    sizes = tuple(size for size, axis in zip(x_shape, data_format, strict=True) if axis not in "NC")
    grad, weights = to_standard(grad_output, data_format), to_standard(weights, weights_format)
    slides = Window(weights.shape[2:], *options).over(sizes)
    return in_layout(input_gradient(grad, weights, slides), data_format)


def conv2d_input_bp_specs(
    x_shape: Ints | TensorSpec,
    weights: TensorSpec,
    grad_output: TensorSpec,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    weights_format: str,
) -> TensorSpec:
    shape: Shape = (None,) * len(data_format)
    if not isinstance(x_shape, TensorSpec):
        if len(x_shape) != len(data_format) or min(x_shape) < 0:
            raise ValueError(f"the shape must be {len(data_format)} sizes, not {x_shape}")
        shape = x_shape
    x = TensorSpec(shape, weights.dtype)
    output = convolution_specs(
        x, weights, None, stride, padding, dilation, padding_mode, data_format, weights_format
    )
    same_shape(grad_output.shape, output.shape, f"to come from shape {shape}, the data")
    return x


def second_derivative(
    forward: Callable[..., Any], backward: Callable[..., Any], values: Mapping[str, Any]
) -> Gradients:
    """The gradients of `backward`, the `_bp` op of a convolution of any kind."""
    config = {name: values[name] for name in _OPTIONS}
    of_x, of_weights = values["grad_grad_x"], values["grad_grad_weights"]
    # grad_x is linear in the weights and ignores x, and grad_weights is the reverse.
    crossed = backward(of_x, of_weights, values["grad_output"], **config)
    through_x = forward(of_x, values["weights"], values["grad_grad_bias"], **config)
    through_weights = forward(values["x"], of_weights, **config)
    return {
        "x": crossed.grad_x,
        "weights": crossed.grad_weights,
        "bias": None,
        "grad_output": through_x + through_weights,
    }


def conv1d_bp_gradient(**values: Any) -> Gradients:
    return second_derivative(stock.cnn.conv1d, stock.grad.conv1d_bp, values)


def conv2d_bp_gradient(**values: Any) -> Gradients:
    return second_derivative(stock.cnn.conv2d, stock.grad.conv2d_bp, values)


def conv3d_bp_gradient(**values: Any) -> Gradients:
    return second_derivative(stock.cnn.conv3d, stock.grad.conv3d_bp, values)


conv1d_bp_from_nd4j = conv2d_bp_from_nd4j = without_unused_padding
conv3d_bp_from_nd4j = conv2d_input_bp_from_nd4j = without_unused_padding
