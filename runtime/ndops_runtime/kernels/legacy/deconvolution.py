"""Transposed convolutions that are told the shape of their result."""

from __future__ import annotations

from ...values.specs import TensorSpec
from ...values.types import Array
from ..cnn.convolution import kernel_size_of as kernel_size_of
from ..cnn.windows import Ints, PaddingMode, without_unused_padding
from ..grad.convolution import conv2d_input_bp, conv2d_input_bp_specs


def deconv2d_tf(
    output_shape: Ints,
    weights: Array,
    x: Array,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    weights_format: str,
) -> Array:
    options = (stride, padding, dilation, padding_mode)
    return conv2d_input_bp(output_shape, weights, x, *options, data_format, weights_format)


deconv3d_tf = deconv2d_tf


def sized_deconvolution_specs(
    output_shape: Ints | TensorSpec,
    weights: TensorSpec,
    x: TensorSpec,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    weights_format: str,
) -> TensorSpec:
    options = (stride, padding, dilation, padding_mode)
    return conv2d_input_bp_specs(output_shape, weights, x, *options, data_format, weights_format)


deconv2d_tf_from_nd4j = deconv3d_tf_from_nd4j = without_unused_padding
