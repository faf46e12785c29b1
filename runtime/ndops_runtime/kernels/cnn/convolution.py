"""ND4J's convolutions. The formats tell how many spatial axes there are."""

from __future__ import annotations

from typing import Any

from ...values.specs import Shape, Size, TensorSpec, fits, same_size
from ...values.types import Array
from ..numerics.precision import in_float32
from ..windows.convolution.forward import convolve
from ..windows.geometry import (
    counts_of,
    nd4j_windows,
    run_cached_rule,
    slides_of,
)
from ..windows.layouts import from_standard, layout_shape, standard_shape, to_standard

POINTWISE: dict[str, Any] = {"stride": 1, "padding": 0, "dilation": 1, "padding_mode": "same"}
"""The options that keep every pixel in its place."""


@in_float32
def conv2d(x: Array, weights: Array, bias: Array | None, **options: Any) -> Array:
    run_cached_rule(convolution_specs, x, weights, bias, **options)
    return convolve_in_layout(x, to_standard(weights, options["weights_format"]), bias, **options)


def convolve_in_layout(
    x: Array, filters: Array, bias: Array | None, data_format: str, groups: int = 1, **window: Any
) -> Array:
    """Convolve `x` in `data_format` with `filters` in the standard order of `layouts`."""
    x = to_standard(x, data_format)
    slides = slides_of(nd4j_windows, filters.shape[2:], x.shape[2:], **window)
    return from_standard(
        convolve(x, filters, slides, bias, groups, data_format.endswith("C")), data_format
    )


def convolution_specs(
    x: TensorSpec, weights: TensorSpec, bias: TensorSpec | None, **options: Any
) -> TensorSpec:
    (batch, _, *sizes), (outputs, _, *kernel) = standard_shapes(x, weights, **options)
    counts = counts_of(nd4j_windows(kernel, **options), sizes)
    shape = (batch, channels_with_bias(outputs, bias), *counts)
    return TensorSpec(layout_shape(shape, options["data_format"]), x.dtype)


def standard_shapes(
    x: TensorSpec, weights: TensorSpec, data_format: str, weights_format: str, **_window: object
) -> tuple[Shape, Shape]:
    """Both shapes in standard order, once they agree on the channels."""
    batch, channels, *sizes = standard_shape(x, data_format, "x")
    filters = standard_shape(weights, weights_format, "weights")
    what = f"the channels of x ({data_format}) and the inputs of weights ({weights_format})"
    return (batch, same_size(channels, filters[1], what), *sizes), filters


def pointwise_conv2d(x: Array, weights: Array, bias: Array | None, **options: Any) -> Array:
    run_cached_rule(pointwise_conv2d_specs, x, weights, bias, **options)
    return conv2d(x, weights, bias, **options | POINTWISE)


def pointwise_conv2d_specs(
    x: TensorSpec, weights: TensorSpec, bias: TensorSpec | None, **options: Any
) -> TensorSpec:
    kernel = kernel_size_of(weights, options["weights_format"])
    if not fits(kernel, (1, 1)):
        raise ValueError(f"pointwise filters must have a height and width of 1, not {kernel}")
    return convolution_specs(x, weights, bias, **options | POINTWISE)


def channels_with_bias(channels: int | None, bias: TensorSpec | None) -> int | None:
    """The number of output channels, for each of which a bias must have one value."""
    if bias is None:
        return channels
    if bias.shape is not None and len(bias.shape) > 2:
        raise ValueError(f"bias must have at most 2 axes, not shape {bias.shape}")
    return same_size(channels, bias.size, "the output channels and the size of bias")


def kernel_size_of(weights: TensorSpec, weights_format: str) -> Shape:
    return standard_shape(weights, weights_format, "weights")[2:]


def kernel_length_of(weights: TensorSpec, weights_format: str) -> Size:
    return kernel_size_of(weights, weights_format)[0]
