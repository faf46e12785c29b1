"""Ops that keep only a few bits of each element."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.stock import stock
from ...values.dtypes import is_float
from ...values.specs import Shape, Size, TensorSpec
from ...values.types import Array
from ..precision import in_float32
from .channels import check_channels

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable


def _check_bits(num_bits: int) -> None:
    if not 2 <= num_bits <= 16:
        raise ValueError(f"num_bits must be from 2 to 16, not {num_bits}")


def _quantized(x: Array, low: Array, high: Array, num_bits: int, narrow_range: bool) -> Array:
    """Each step is taken in the dtype of `x`, and in ND4J's order, so that ties fall alike."""
    _check_bits(num_bits)
    first, last = int(narrow_range), 2**num_bits - 1
    step = (high - low) / (last - first)
    zero_level = np.floor(np.clip(first - low / step, first, last) + 0.5)
    bottom, top = (first - zero_level) * step, (last - zero_level) * step
    return np.asarray(np.floor((np.clip(x, bottom, top) - bottom) / step + 0.5) * step + bottom)


@in_float32
def fake_quant(x: Array, min: float, max: float, num_bits: int, narrow_range: bool) -> Array:
    low, high = np.asarray(min, x.dtype), np.asarray(max, x.dtype)
    return _quantized(x, low, high, num_bits, narrow_range)


def fake_quant_specs(x: TensorSpec, num_bits: int) -> TensorSpec:
    _check_bits(num_bits)
    return TensorSpec(x.shape, x.dtype)


@in_float32
def fake_quant_per_channel(
    x: Array, min: Array, max: Array, num_bits: int, narrow_range: bool
) -> Array:
    check_channels(x, channels_first=False, min=min, max=max)
    return _quantized(x, min, max, num_bits, narrow_range)


def fake_quant_per_channel_specs(
    x: TensorSpec, min: TensorSpec, max: TensorSpec, num_bits: int
) -> TensorSpec:
    check_channels(x, channels_first=False, min=min, max=max)
    return fake_quant_specs(x, num_bits)


def _straight_through(
    grad: Variable, x: Variable, quantize: Any, *limits: object, **options: object
) -> Gradients:
    """The ends of the shifted range are what the infinities are rounded to."""
    select, zeros = stock.base.select, stock.base.zeros_like(x)
    is_below = x < quantize(zeros - np.inf, *limits, **options)
    is_above = x > quantize(zeros + np.inf, *limits, **options)
    return {
        "x": select(is_below | is_above, 0, grad),
        "min": select(is_below, grad, 0),
        "max": select(is_above, grad, 0),
    }


def fake_quant_gradient(
    grad: Variable, x: Variable, min: object, max: object, num_bits: int, narrow_range: bool
) -> Gradients:
    quantize = stock.nn.fake_quant
    return _straight_through(
        grad, x, quantize, min, max, num_bits=num_bits, narrow_range=narrow_range
    )


def fake_quant_per_channel_gradient(
    grad: Variable, x: Variable, min: object, max: object, num_bits: int, narrow_range: bool
) -> Gradients:
    quantize = stock.nn.fake_quant_per_channel
    return _straight_through(
        grad, x, quantize, min, max, num_bits=num_bits, narrow_range=narrow_range
    )


def _packed_shape(shape: Shape | None, thresholds: Size) -> Shape | None:
    if thresholds not in (None, 1):
        raise ValueError(f"threshold must be one number, not {thresholds}")
    if shape is None:
        return None
    if not shape or (shape[-1] or 0) % 8:
        raise ValueError(f"x must have a last axis that 8 divides, not shape {shape}")
    return (*shape[:-1], shape[-1] and shape[-1] // 8)


def compare_and_bitpack(x: Array, threshold: Array) -> Array:
    _packed_shape(x.shape, threshold.size)
    limit = threshold.astype(x.dtype) if is_float(x.dtype) else threshold
    return np.packbits(x if x.dtype == bool else x > limit.reshape(()), -1)


def compare_and_bitpack_specs(x: TensorSpec, threshold: TensorSpec) -> TensorSpec:
    return TensorSpec(_packed_shape(x.shape, threshold.size), np.dtype(np.uint8))
