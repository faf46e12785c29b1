"""ND4J's pools. The data format tells how many spatial axes there are."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...values.specs import TensorSpec, with_rank
from ...values.types import Array, DType
from ..numerics.precision import in_float32, wider_on_overflow
from ..windows.geometry import counts_of, nd4j_windows, slides_of
from ..windows.layouts import in_layout, layout_shape, standard_shape, to_standard
from ..windows.pooling import Divisor, average_pool, divisors, max_pool, max_positions, norm_pool
from ..windows.slides import Ints, Slides


def _with_slides(
    x: Array, data_format: str, kernel_size: Ints, **window: Any
) -> tuple[Array, Slides]:
    with_rank(x.shape, len(data_format), "x")
    x = to_standard(x, data_format)
    return x, slides_of(nd4j_windows, kernel_size, x.shape[2:], **window)


def pooling_specs(x: TensorSpec, data_format: str, kernel_size: Ints, **window: Any) -> TensorSpec:
    shape = standard_shape(x, data_format, "x")
    counts = counts_of(nd4j_windows(kernel_size, **window), shape[2:])
    return TensorSpec(layout_shape((*shape[:2], *counts), data_format), x.dtype)


def maxpool2d(x: Array, data_format: str, **window: Any) -> Array:
    return in_layout(max_pool(*_with_slides(x, data_format, **window)), data_format)


def max_pool_with_argmax(
    x: Array, data_format: str, dtype: DType, **window: Any
) -> tuple[Array, Array]:
    x, slides = _with_slides(x, data_format, **window)
    positions, channel = max_positions(x, slides), np.arange(x.shape[1]).reshape(-1, 1, 1)
    if data_format.endswith("C"):
        indices = positions * x.shape[1] + channel
    else:
        indices = channel * math.prod(x.shape[2:]) + positions
    indices = np.where(positions < 0, -1, indices).astype(dtype)
    return in_layout(max_pool(x, slides), data_format), in_layout(indices, data_format)


def max_pool_with_argmax_specs(x: TensorSpec, dtype: DType, **options: Any) -> list[TensorSpec]:
    values = pooling_specs(x, **options)
    return [values, TensorSpec(values.shape, dtype)]


@wider_on_overflow
def avgpool2d(x: Array, data_format: str, divisor: Divisor, **window: Any) -> Array:
    x, slides = _with_slides(x, data_format, **window)
    return in_layout(average_pool(x, slides, divisors(slides, divisor)), data_format)


@in_float32
def pnormpool2d(x: Array, data_format: str, p: int, **window: Any) -> Array:
    return in_layout(norm_pool(*_with_slides(x, data_format, **window), p), data_format)
