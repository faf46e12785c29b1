"""Pooling. The data format tells how many spatial axes there are."""

from __future__ import annotations

import numpy as np

from ...specs import TensorSpec, with_rank
from ...types import Array
from .layouts import from_standard, layout_shape, standard_shape, to_standard
from .pools import max_pool
from .windows import Ints, PaddingMode, Window


def maxpool2d(
    x: Array,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: PaddingMode,
    data_format: str,
) -> Array:
    with_rank(x.shape, len(data_format), "x")
    x = to_standard(x, data_format)
    slides = Window(kernel_size, stride, padding, dilation, padding_mode).over(x.shape[2:])
    return np.ascontiguousarray(from_standard(max_pool(x, slides), data_format))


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
