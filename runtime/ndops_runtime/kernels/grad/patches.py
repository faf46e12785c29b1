"""The gradient of copying the windows out of images."""

from __future__ import annotations

from ...values.specs import TensorSpec, same_shape, spec_of
from ...values.types import Array
from ..cnn.patches import col2im, im2col_specs
from ..cnn.windows import Ints, PaddingMode


def im2col_bp(
    x: Array,
    grad_output: Array,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
) -> Array:
    steps = (stride, padding, dilation)
    im2col_bp_specs(spec_of(x), spec_of(grad_output), kernel_size, *steps, padding_mode)
    return col2im(grad_output, x.shape[2:], *steps)


def im2col_bp_specs(
    x: TensorSpec,
    grad_output: TensorSpec,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
) -> TensorSpec:
    output = im2col_specs(x, kernel_size, stride, padding, dilation, padding_mode)
    same_shape(grad_output.shape, output.shape, "grad_output")
    return TensorSpec(x.shape, grad_output.dtype)
