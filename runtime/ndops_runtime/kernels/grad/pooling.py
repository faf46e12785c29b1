"""The gradients of pooling. As in ND4J, `grad_output` tells how many windows there are."""

from __future__ import annotations

import numpy as np

from ...values.dtypes import FLOAT32, is_half
from ...values.specs import TensorSpec, same_shape, spec_of
from ...values.types import Array
from ..cnn.layouts import from_standard, layout_shape, standard_shape, to_standard
from ..cnn.pooling import Divisor, check_order, divisors
from ..cnn.pools import max_pool_gradient, norm_pool_gradient, spread
from ..cnn.windows import Ints, PaddingMode, Slides, Window


def _prepared(
    x: Array, grad_output: Array, window: Window, data_format: str
) -> tuple[Array, Array, Slides]:
    """Both in standard order, the gradient in at least 32 bits, and the windows."""
    _checked(spec_of(x), spec_of(grad_output), window, data_format)
    x, grad = to_standard(x, data_format), to_standard(grad_output, data_format)
    # Not `in_float32`, which would narrow the result to the dtype of x.
    grad = grad.astype(FLOAT32) if is_half(grad.dtype) else grad
    return x, grad, window.over(x.shape[2:], grad.shape[2:])


def _finished(grad_x: Array, grad_output: Array, data_format: str) -> Array:
    with np.errstate(under="ignore"):
        return np.ascontiguousarray(from_standard(grad_x, data_format), grad_output.dtype)


def _checked(
    x: TensorSpec, grad_output: TensorSpec, window: Window, data_format: str
) -> TensorSpec:
    window.check()
    shape = (*standard_shape(x, data_format, "x")[:2], *[None] * len(window.kernel))
    same_shape(grad_output.shape, layout_shape(shape, data_format), "grad_output")
    return TensorSpec(x.shape, grad_output.dtype)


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
    window = Window(kernel_size, stride, padding, dilation, padding_mode)
    return _checked(x, grad_output, window, data_format)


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
    grad_x = max_pool_gradient(*_prepared(x, grad_output, window, data_format))
    return _finished(grad_x, grad_output, data_format)


maxpool3d_bp = maxpool2d_bp


def avgpool2d_bp(
    x: Array,
    grad_output: Array,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    divisor: Divisor,
) -> Array:
    window = Window(kernel_size, stride, padding, dilation, padding_mode)
    _, grad, slides = _prepared(x, grad_output, window, data_format)
    # A window without elements has none to share its gradient among.
    shares = grad / np.maximum(divisors(slides, divisor, grad.dtype), 1)
    return _finished(spread(shares, slides), grad_output, data_format)


avgpool3d_bp = avgpool2d_bp


def pnormpool2d_bp(
    x: Array,
    grad_output: Array,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    p: int,
) -> Array:
    check_order(p)
    window = Window(kernel_size, stride, padding, dilation, padding_mode)
    x, grad, slides = _prepared(x, grad_output, window, data_format)
    grad_x = norm_pool_gradient(x.astype(grad.dtype, copy=False), grad, slides, p)
    return _finished(grad_x, grad_output, data_format)


def pnormpool2d_bp_specs(
    x: TensorSpec,
    grad_output: TensorSpec,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    p: int,
) -> TensorSpec:
    check_order(p)
    window = Window(kernel_size, stride, padding, dilation, padding_mode)
    return _checked(x, grad_output, window, data_format)
