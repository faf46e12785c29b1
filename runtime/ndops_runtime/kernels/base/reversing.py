"""Ops that turn an order around."""

from __future__ import annotations

import numpy as np

from ...values.types import Array
from ..numerics.axes import axes_of


def reverse(x: Array, axis: tuple[int, ...] | None) -> Array:
    axes = axes_of(x, axis) if axis else ()
    return np.flip(x, axes) if axes else x


def reverse_sequence(x: Array, lengths: Array, seq_axis: int, batch_axis: int) -> Array:
    if (lengths > x.shape[seq_axis]).any():
        raise ValueError(f"lengths holds {lengths.max()}, but there are {x.shape[seq_axis]} steps")
    batch = np.moveaxis(x, (batch_axis, seq_axis), (0, 1))
    steps, ends = np.arange(batch.shape[1]), lengths[:, None]
    picked = batch[np.arange(len(batch))[:, None], np.where(steps < ends, ends - 1 - steps, steps)]
    return np.moveaxis(picked, (0, 1), (batch_axis, seq_axis))


def invert_permutation(x: Array) -> Array:
    inverse = np.argsort(x, axis=None)
    if (x.ravel()[inverse] != np.arange(x.size)).any():
        raise ValueError(f"x must hold each of 0 to {x.size - 1} once")
    return inverse.astype(x.dtype).reshape(x.shape)
