"""Convolutions. The formats tell how many spatial axes there are."""

from __future__ import annotations

from ...specs import Shape, TensorSpec, same_size, spec_of
from ...types import Array
from ..precision import in_float32
from .convolving import convolve
from .layouts import from_standard, layout_shape, standard_shape, to_standard
from .windows import Ints, PaddingMode, Window


@in_float32
def conv2d(
    x: Array,
    weights: Array,
    bias: Array | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    weights_format: str,
) -> Array:
    options = (stride, padding, dilation, padding_mode)
    bias_spec = None if bias is None else spec_of(bias)
    convolution_specs(
        spec_of(x), spec_of(weights), bias_spec, *options, data_format, weights_format
    )
    x, weights = to_standard(x, data_format), to_standard(weights, weights_format)
    slides = Window(weights.shape[2:], *options).over(x.shape[2:])
    output = convolve(x, weights, slides, bias, channels_last=data_format.endswith("C"))
    return from_standard(output, data_format)


def convolution_specs(
    x: TensorSpec,
    weights: TensorSpec,
    bias: TensorSpec | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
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
    counts = Window(tuple(kernel), stride, padding, dilation, padding_mode).output_sizes(
        tuple(sizes)
    )
    shape = (batch, biased_channels(outputs, bias), *counts)
    return TensorSpec(layout_shape(shape, data_format), x.dtype)


def biased_channels(channels: int | None, bias: TensorSpec | None) -> int | None:
    """The number of output channels, for each of which a bias must have one value."""
    if bias is None:
        return channels
    if bias.shape is not None and len(bias.shape) > 2:
        raise ValueError(f"bias must have at most 2 axes, not shape {bias.shape}")
    return same_size(channels, bias.size, "the output channels and the size of bias")


def kernel_size_of(weights: TensorSpec, weights_format: str) -> Shape:
    return standard_shape(weights, weights_format, "weights")[2:]
