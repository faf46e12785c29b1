"""Greyscale morphology."""

from __future__ import annotations

from ...values.specs import Shape, TensorSpec, same_size, spec_of
from ...values.types import Array
from .layouts import in_layout, to_standard
from .pools import weighted_max_pool
from .windows import Ints, PaddingMode, TensorFlowWindow


def dilation2d(
    x: Array, weights: Array, dilation: Ints, stride: Ints, padding_mode: PaddingMode
) -> Array:
    dilation2d_specs(spec_of(x), spec_of(weights), dilation, stride, padding_mode)
    window = TensorFlowWindow(weights.shape[:2], stride[1:3], dilation[1:3], padding_mode)
    slides = window.over(x.shape[1:3])
    output = weighted_max_pool(to_standard(x, "NHWC"), weights.transpose(2, 0, 1), slides)
    return in_layout(output, "NHWC")


def dilation2d_specs(
    x: TensorSpec,
    weights: TensorSpec,
    dilation: Ints | TensorSpec,
    stride: Ints | TensorSpec,
    padding_mode: PaddingMode,
) -> TensorSpec:
    shape, kernel = x.dims(4, "x"), weights.dims(3, "weights")
    channels = same_size(shape[3], kernel[2], "the channels of x and of weights")
    counts: Shape = (None, None)
    if not isinstance(dilation, TensorSpec) and not isinstance(stride, TensorSpec):
        window = TensorFlowWindow(kernel[:2], stride[1:3], dilation[1:3], padding_mode)
        counts = window.output_sizes(shape[1:3])
    return TensorSpec((shape[0], *counts, channels), x.dtype)
