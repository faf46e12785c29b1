"""Transposed convolutions that are told the shape of their result."""

from __future__ import annotations

from typing import Any

from ...values.specs import TensorSpec
from ...values.types import Array
from ..cnn.convolution import kernel_size_of as kernel_size_of
from ..grad.convolution import conv2d_input_bp, conv2d_input_bp_specs
from ..windows.slides import Ints


def deconv2d_tf(output_shape: Ints, weights: Array, x: Array, **options: Any) -> Array:
    return conv2d_input_bp(output_shape, weights, x, **options)


def sized_deconvolution_specs(
    output_shape: Ints | TensorSpec, weights: TensorSpec, x: TensorSpec, **options: Any
) -> TensorSpec:
    return conv2d_input_bp_specs(weights, x, output_shape, **options)
