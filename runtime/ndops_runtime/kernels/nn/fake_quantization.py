"""Ops that keep only a few bits of each element."""

from __future__ import annotations

import numpy as np

from ...values.dtypes import is_float
from ...values.types import Array
from ..numerics.precision import in_float32


def _quantize(x: Array, low: Array, high: Array, num_bits: int, narrow_range: bool) -> Array:
    """Each step is taken in the dtype of `x`, and in ND4J's order, so that ties fall alike."""
    first, last = int(narrow_range), 2**num_bits - 1
    step = (high - low) / (last - first)
    zero_level = np.floor(np.clip(first - low / step, first, last) + 0.5)
    bottom, top = (first - zero_level) * step, (last - zero_level) * step
    return np.asarray(np.floor((np.clip(x, bottom, top) - bottom) / step + 0.5) * step + bottom)


@in_float32
def fake_quant(x: Array, min: float, max: float, num_bits: int, narrow_range: bool) -> Array:
    low, high = np.asarray(min, x.dtype), np.asarray(max, x.dtype)
    return _quantize(x, low, high, num_bits, narrow_range)


@in_float32
def fake_quant_per_channel(
    x: Array, min: Array, max: Array, num_bits: int, narrow_range: bool
) -> Array:
    return _quantize(x, min, max, num_bits, narrow_range)


def compare_and_bitpack(x: Array, threshold: Array) -> Array:
    limit = threshold.astype(x.dtype) if is_float(x.dtype) else threshold
    return np.packbits(x if x.dtype == bool else x > limit.reshape(()), -1)
