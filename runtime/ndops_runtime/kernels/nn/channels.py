"""Vectors that hold one number for each channel of a tensor."""

from __future__ import annotations

from ...values.types import Array
from ..numerics.accurate_sums import accurate_sum


def channel_axis(rank: int, channels_first: bool) -> int:
    return 1 if channels_first else rank - 1


def by_channel(vector: Array, x: Array, channels_first: bool) -> Array:
    """`vector` in a shape that broadcasts along the channels of `x`."""
    return vector.reshape(len(vector), *[1] * (x.ndim - 2)) if channels_first else vector


def channel_sums(x: Array, channels_first: bool) -> Array:
    kept = channel_axis(x.ndim, channels_first)
    return accurate_sum(x, tuple(axis for axis in range(x.ndim) if axis != kept))
