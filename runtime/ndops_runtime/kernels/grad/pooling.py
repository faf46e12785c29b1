"""The gradients of pooling."""

from __future__ import annotations

import numpy as np

from ...dtypes import FLOAT32, is_half
from ...specs import TensorSpec, same_shape, spec_of
from ...types import Array
from ..cnn.layouts import from_standard, to_standard
from ..cnn.pooling import pooling_specs
from ..cnn.pools import max_pool_gradient
from ..cnn.windows import Ints, PaddingMode, Window


def maxpool2d_bp(
    x: Array,
    grad_output: Array,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
) -> Array:
    window = Window(kernel_size, stride, padding, dilation, padding_mode)
    pooling_bp_specs(spec_of(x), spec_of(grad_output), kernel_size, *window[1:], data_format)
    x, grad = to_standard(x, data_format), to_standard(grad_output, data_format)
    # Not `in_float32`, which would narrow the result to the dtype of x.
    grad = grad.astype(FLOAT32) if is_half(grad.dtype) else grad
    grad_x = max_pool_gradient(x, grad, window.over(x.shape[2:]))
    return np.ascontiguousarray(from_standard(grad_x, data_format), grad_output.dtype)


def pooling_bp_specs(
    x: TensorSpec,
    grad_output: TensorSpec,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
) -> TensorSpec:
    output = pooling_specs(x, kernel_size, stride, padding, dilation, padding_mode, data_format)
    same_shape(grad_output.shape, output.shape, "grad_output")
    return TensorSpec(x.shape, grad_output.dtype)
