"""The gradients of pooling. As in ND4J, `grad_output` tells how many windows there are."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...ops.catalogue import catalogue
from ...values.dtypes import FLOAT32, is_half
from ...values.specs import TensorSpec, same_shape
from ...values.types import Array
from ..gradient_tools.copied_elements import positions_of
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

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients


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


_PER_AXIS = ("kernel_size", "stride", "padding", "dilation")


def _at_maxima(x: Variable, other: Variable, **options: Any) -> tuple[Variable, Variable]:
    """Return the maximum of each 2D window of `x`, and the element of `other` at that position."""
    base = catalogue.base
    maxima, indices = catalogue.cnn.max_pool_with_argmax(x, **options)
    # Positions count from 1, which leaves 0 for a window of nothing but padding.
    sources = base.select(indices >= 0, indices + positions_of(x)[:, :1, :1, :1], 0)
    return maxima, base.gather(catalogue.nn.pad(base.reshape(other, -1), [[1, 0]]), sources)


def maxpool2d_bp_gradient(
    grad: Variable, x: Variable, grad_output: Variable, **values: Any
) -> Gradients:
    options = {name: values[name] for name in (*_PER_AXIS, "padding_mode", "data_format")}
    _, picked = _at_maxima(x, grad, **options)
    return {"x": None, "grad_output": catalogue.base.reshape_as(picked, grad_output)}


def maxpool3d_bp_gradient(
    grad: Variable, x: Variable, grad_output: Variable, data_format: str, **values: Any
) -> Gradients:
    """Find each 3D window's maximum by two 2D poolings: within each plane, and then across them."""
    base, mode = catalogue.base, values["padding_mode"]
    if data_format == "NDHWC":
        x, grad = (base.transpose(volumes, (0, 4, 1, 2, 3)) for volumes in (x, grad))

    def reshaped(tensors: tuple[Variable, Variable], *sizes: Variable) -> list[Variable]:
        return [base.reshape(tensor, base.stack(sizes)) for tensor in tensors]

    batch, channels, depth, height, width = (base.size_at(x, axis) for axis in range(5))
    x, grad = reshaped((x, grad), batch, channels * depth, height, width)
    in_planes = _at_maxima(
        x,
        grad,
        **{name: values[name][1:] for name in _PER_AXIS},
        padding_mode=mode,
    )
    windows = base.size_at(in_planes[0], 2) * base.size_at(in_planes[0], 3)
    maxima, picked = reshaped(in_planes, batch, channels, depth, windows)
    _, picked = _at_maxima(
        maxima,
        picked,
        **{name: (values[name][0], 0 if name == "padding" else 1) for name in _PER_AXIS},
        padding_mode=mode,
    )
    if data_format == "NDHWC":
        picked = base.transpose(picked, (0, 2, 3, 1))
    return {"x": None, "grad_output": base.reshape_as(picked, grad_output)}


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
