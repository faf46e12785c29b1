"""Transposed convolutions: what a convolution's gradient does to its input."""

from __future__ import annotations

from ...values.specs import Shape, Size, TensorSpec, same_size, spec_of
from ...values.types import Array
from ..precision import in_float32
from .convolution import biased_channels, optional_spec
from .convolution import kernel_size_of as kernel_size_of
from .convolving import input_gradient
from .layouts import in_layout, known, layout_shape, standard_shape, to_standard
from .windows import Ints, PaddingMode, Window, check_growth, without_unused_padding


@in_float32
def deconv2d(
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
    deconvolution_specs(
        spec_of(x), spec_of(weights), optional_spec(bias), *options, data_format, weights_format
    )
    x, weights = to_standard(x, data_format), to_standard(weights, weights_format)
    window = Window(weights.shape[2:], *options)
    slides = window.over(known(_spread_sizes(window, x.shape[2:])))
    output = input_gradient(x, weights.swapaxes(0, 1), slides)
    if bias is not None:
        output += bias.reshape(-1, *[1] * len(slides))
    return in_layout(output, data_format)


deconv3d = deconv2d


def deconvolution_specs(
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
    window = Window(tuple(kernel), stride, padding, dilation, padding_mode)
    window.check()
    shape = (batch, biased_channels(outputs, bias), *_spread_sizes(window, tuple(sizes)))
    return TensorSpec(layout_shape(shape, data_format), x.dtype)


def _spread_sizes(window: Window, sizes: Shape) -> Shape:
    spread = tuple(_spread_size(window, axis, size) for axis, size in enumerate(sizes))
    for old, new in zip(sizes, spread, strict=True):
        check_growth(old, new, "the stride and dilation")
    return spread


def _spread_size(window: Window, axis: int, size: Size) -> Size:
    kernel, stride = window.kernel[axis], window.stride[axis]
    if size is not None and window.padding_mode == "same":
        return size * stride
    if size is None or kernel is None:
        return None
    if not size:
        raise ValueError("a spatial axis of x is empty")
    reach = (size - 1) * stride + (kernel - 1) * window.dilation[axis] + 1
    if reach <= 2 * window.padding[axis]:
        raise ValueError(f"padding {window.padding[axis]} leaves nothing of a size of {reach}")
    return reach - 2 * window.padding[axis]


deconv2d_from_nd4j = deconv3d_from_nd4j = without_unused_padding
