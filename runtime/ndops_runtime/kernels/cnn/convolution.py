"""Convolutions. The formats tell how many spatial axes there are."""

from __future__ import annotations

from ...values.specs import Shape, Size, TensorSpec, fits, same_size, spec_of
from ...values.types import Array
from ..precision import in_float32
from .convolving import convolve
from .layouts import from_standard, layout_shape, standard_shape, to_standard
from .windows import Ints, PaddingMode, window_of, without_unused_padding

POINTWISE: tuple[Ints, Ints, Ints, PaddingMode] = ((1, 1), (0, 0), (1, 1), "same")
"""The stride, padding, dilation and padding mode that keep every pixel in its place."""


@in_float32
def conv2d(
    x: Array,
    weights: Array,
    bias: Array | None,
    stride: int | Ints,
    padding: int | Ints,
    dilation: int | Ints,
    padding_mode: PaddingMode,
    data_format: str,
    weights_format: str,
) -> Array:
    options = (stride, padding, dilation, padding_mode)
    convolution_specs(
        spec_of(x), spec_of(weights), optional_spec(bias), *options, data_format, weights_format
    )
    x, weights = to_standard(x, data_format), to_standard(weights, weights_format)
    slides = window_of(weights.shape[2:], *options).over(x.shape[2:])
    output = convolve(x, weights, slides, bias, channels_last=data_format.endswith("C"))
    return from_standard(output, data_format)


conv1d = conv2d
conv3d = conv2d


def convolution_specs(
    x: TensorSpec,
    weights: TensorSpec,
    bias: TensorSpec | None,
    stride: int | Ints,
    padding: int | Ints,
    dilation: int | Ints,
    padding_mode: PaddingMode,
    data_format: str,
    weights_format: str,
) -> TensorSpec:
    batch, channels, *sizes = standard_shape(x, data_format, "x")
    outputs, inputs, *kernel = standard_shape(weights, weights_format, "weights")
    same_size(
        channels,
        inputs,
        f"the channels of x ({data_format}) and the inputs of weights ({weights_format})",
    )
    counts = window_of(tuple(kernel), stride, padding, dilation, padding_mode).output_sizes(
        tuple(sizes)
    )
    shape = (batch, biased_channels(outputs, bias), *counts)
    return TensorSpec(layout_shape(shape, data_format), x.dtype)


def pointwise_conv2d(
    x: Array, weights: Array, bias: Array | None, data_format: str, weights_format: str
) -> Array:
    _check_pointwise(spec_of(weights), weights_format)
    return conv2d(x, weights, bias, *POINTWISE, data_format, weights_format)


def pointwise_conv2d_specs(
    x: TensorSpec,
    weights: TensorSpec,
    bias: TensorSpec | None,
    data_format: str,
    weights_format: str,
) -> TensorSpec:
    _check_pointwise(weights, weights_format)
    return convolution_specs(x, weights, bias, *POINTWISE, data_format, weights_format)


def _check_pointwise(weights: TensorSpec, weights_format: str) -> None:
    kernel = kernel_size_of(weights, weights_format)
    if not fits(kernel, (1, 1)):
        raise ValueError(f"pointwise filters must have a height and width of 1, not {kernel}")


def optional_spec(array: Array | None) -> TensorSpec | None:
    return None if array is None else spec_of(array)


def biased_channels(channels: int | None, bias: TensorSpec | None) -> int | None:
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


conv1d_from_nd4j = conv2d_from_nd4j = without_unused_padding
conv3d_from_nd4j = without_unused_padding
