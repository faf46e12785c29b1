"""The gradients of convolutions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ...ops.catalogue import catalogue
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

if TYPE_CHECKING:
    from ...ops.op import Gradients

_OPTIONS = ("stride", "padding", "dilation", "padding_mode", "data_format", "weights_format")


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
    """The gradients of `convolved`, each laid out like its input."""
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
    return second_derivative(catalogue.cnn.conv1d, catalogue.grad.conv1d_bp, values)


def conv2d_bp_gradient(**values: Any) -> Gradients:
    return second_derivative(catalogue.cnn.conv2d, catalogue.grad.conv2d_bp, values)


def conv3d_bp_gradient(**values: Any) -> Gradients:
    return second_derivative(catalogue.cnn.conv3d, catalogue.grad.conv3d_bp, values)
