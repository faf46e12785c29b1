"""The gradients of pooling. As in ND4J, `grad_output` tells how many windows there are."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...values.dtypes import FLOAT32, is_half
from ...values.specs import TensorSpec, same_shape
from ...values.types import Array
from ..windows.geometry import nd4j_windows, run_cached_rule, slides_of
from ..windows.layouts import from_standard, layout_shape, standard_shape, to_standard
from ..windows.pooling import (
    Divisor,
    average_pool_gradient,
    divisors,
    max_pool_gradient,
    norm_pool_gradient,
)
from ..windows.slides import Ints, Slides


def _channels_first_with_windows(
    x: Array, grad_output: Array, data_format: str, kernel_size: Ints, **window: Any
) -> tuple[Array, Array, Slides]:
    """Return `x` and the gradient with their channels first, and the windows to pool over."""
    run_cached_rule(
        pooling_bp_specs, x, grad_output, data_format=data_format, kernel_size=kernel_size, **window
    )
    x, grad = to_standard(x, data_format), to_standard(grad_output, data_format)
    # Not `in_float32`, which would narrow the result to the dtype of x.
    grad = grad.astype(FLOAT32) if is_half(grad.dtype) else grad
    return x, grad, slides_of(nd4j_windows, kernel_size, x.shape[2:], grad.shape[2:], **window)


@np.errstate(under="ignore")
def _in_callers_layout(grad_x: Array, grad_output: Array, data_format: str) -> Array:
    return np.ascontiguousarray(from_standard(grad_x, data_format), grad_output.dtype)


def pooling_bp_specs(
    x: TensorSpec, grad_output: TensorSpec, data_format: str, kernel_size: Ints, **window: Any
) -> TensorSpec:
    counts = [None for _ in nd4j_windows(kernel_size, **window)]
    shape = (*standard_shape(x, data_format, "x")[:2], *counts)
    same_shape(grad_output.shape, layout_shape(shape, data_format), "grad_output")
    return TensorSpec(x.shape, grad_output.dtype)


def maxpool2d_bp(x: Array, grad_output: Array, data_format: str, **window: Any) -> Array:
    grad_x = max_pool_gradient(*_channels_first_with_windows(x, grad_output, data_format, **window))
    return _in_callers_layout(grad_x, grad_output, data_format)


def avgpool2d_bp(
    x: Array, grad_output: Array, data_format: str, divisor: Divisor, **window: Any
) -> Array:
    _, grad, slides = _channels_first_with_windows(x, grad_output, data_format, **window)
    grad_x = average_pool_gradient(grad, slides, divisors(slides, divisor))
    return _in_callers_layout(grad_x, grad_output, data_format)


def pnormpool2d_bp(x: Array, grad_output: Array, data_format: str, p: int, **window: Any) -> Array:
    x, grad, slides = _channels_first_with_windows(x, grad_output, data_format, **window)
    grad_x = norm_pool_gradient(x.astype(grad.dtype, copy=False), grad, slides, p)
    return _in_callers_layout(grad_x, grad_output, data_format)
