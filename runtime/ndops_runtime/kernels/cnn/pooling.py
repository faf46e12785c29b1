"""Pooling. The data format tells how many spatial axes there are."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from ...core.stock import stock
from ...values.dtypes import INT32, INT64, name_of
from ...values.specs import TensorSpec, with_rank
from ...values.types import Array, DType
from ..precision import in_float32, wider_on_overflow
from .layouts import in_layout, layout_shape, standard_shape, to_standard
from .pools import coverage, for_long_sums, max_pool, max_positions, norm_pool, pool
from .windows import Ints, PaddingMode, Slides, Window, kernel_shape, without_unused_padding

if TYPE_CHECKING:
    from ...core.variable import Variable

Divisor: TypeAlias = Literal["elements", "window", "one"]


def _with_slides(x: Array, window: Window, data_format: str) -> tuple[Array, Slides]:
    with_rank(x.shape, len(data_format), "x")
    x = to_standard(x, data_format)
    return x, window.over(x.shape[2:])


def pooling_specs(
    x: TensorSpec,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
) -> TensorSpec:
    shape = standard_shape(x, data_format, "x")
    counts = Window(kernel_size, stride, padding, dilation, padding_mode).output_sizes(shape[2:])
    return TensorSpec(layout_shape((*shape[:2], *counts), data_format), x.dtype)


def maxpool2d(
    x: Array,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
) -> Array:
    window = Window(kernel_size, stride, padding, dilation, padding_mode)
    return in_layout(max_pool(*_with_slides(x, window, data_format)), data_format)


maxpool3d = maxpool2d


def max_pool_with_argmax(
    x: Array,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    dtype: DType,
) -> tuple[Array, Array]:
    _check_index_dtype(dtype)
    window = Window(kernel_size, stride, padding, dilation, padding_mode)
    x, slides = _with_slides(x, window, data_format)
    positions, channel = max_positions(x, slides), np.arange(x.shape[1]).reshape(-1, 1, 1)
    if data_format.endswith("C"):
        indices = positions * x.shape[1] + channel
    else:
        indices = channel * math.prod(x.shape[2:]) + positions
    indices = np.where(positions < 0, -1, indices).astype(dtype)
    return in_layout(max_pool(x, slides), data_format), in_layout(indices, data_format)


def max_pool_with_argmax_specs(
    x: TensorSpec,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    dtype: DType,
) -> list[TensorSpec]:
    _check_index_dtype(dtype)
    values = pooling_specs(x, kernel_size, stride, padding, dilation, padding_mode, data_format)
    return [values, TensorSpec(values.shape, dtype)]


def _check_index_dtype(dtype: DType) -> None:
    if dtype not in (INT32, INT64):
        raise ValueError(f"dtype must be int32 or int64, not {name_of(dtype)}")


@wider_on_overflow
def avgpool2d(
    x: Array,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    divisor: Divisor,
) -> Array:
    window = Window(kernel_size, stride, padding, dilation, padding_mode)
    x, slides = _with_slides(x, window, data_format)
    sums = pool(for_long_sums(x, max(kernel_size)), slides, np.add, 0)
    sums /= divisors(slides, divisor, sums.dtype)
    return in_layout(sums.astype(x.dtype, copy=False), data_format)


avgpool3d = avgpool2d


def divisors(slides: Slides, divisor: Divisor, dtype: DType) -> Array:
    if divisor == "elements":
        return coverage(slides).astype(dtype)
    return np.asarray(math.prod(kernel_shape(slides)) if divisor == "window" else 1, dtype)


@in_float32
def pnormpool2d(
    x: Array,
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
    return in_layout(norm_pool(*_with_slides(x, window, data_format), p), data_format)


def pnormpool2d_specs(
    x: TensorSpec,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
    p: int,
) -> TensorSpec:
    check_order(p)
    return pooling_specs(x, kernel_size, stride, padding, dilation, padding_mode, data_format)


def pnormpool2d_definition(x: Variable, p: int, **window: Any) -> Variable:
    select, size = stock.base.select, math.prod(window["kernel_size"])
    powers = (abs(x) if p % 2 else x) ** p
    sums = stock.cnn.avgpool2d(powers, **window, divisor="window") * size
    # The root has no finite slope at 0, where the gradient is taken as 0.
    is_positive = stock.math.not_equals(sums, 0)
    return select(is_positive, select(is_positive, sums, 1) ** (1 / p), 0)


def check_order(p: int) -> None:
    if p < 1:
        raise ValueError(f"p must be at least 1, not {p}")


maxpool2d_from_nd4j = maxpool3d_from_nd4j = without_unused_padding
max_pool_with_argmax_from_nd4j = avgpool2d_from_nd4j = without_unused_padding
avgpool3d_from_nd4j = pnormpool2d_from_nd4j = without_unused_padding
