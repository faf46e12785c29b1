"""Ops that turn an order around."""

from __future__ import annotations

import numpy as np

from ...values.specs import (
    TensorSpec,
    one_axis,
    same_size,
    sorted_axes,
    spec_of,
)
from ...values.types import Array
from ..axes import axes_of


def reverse(x: Array, axis: tuple[int, ...] | None) -> Array:
    axes = axes_of(x, axis) if axis else ()
    return np.flip(x, axes) if axes else x


def reverse_specs(x: TensorSpec, axis: tuple[int, ...] | TensorSpec | None) -> TensorSpec:
    if x.shape is not None and not isinstance(axis, TensorSpec):
        sorted_axes(axis, len(x.shape) or 1)
    return TensorSpec(x.shape, x.dtype)


def reverse_sequence(x: Array, lengths: Array, seq_axis: int, batch_axis: int) -> Array:
    reverse_sequence_specs(spec_of(x), spec_of(lengths), seq_axis, batch_axis)
    batch = np.moveaxis(x, (batch_axis, seq_axis), (0, 1))
    steps, ends = np.arange(batch.shape[1]), lengths[:, None]
    picked = batch[np.arange(len(batch))[:, None], np.where(steps < ends, ends - 1 - steps, steps)]
    return np.moveaxis(picked, (0, 1), (batch_axis, seq_axis))


def reverse_sequence_specs(
    x: TensorSpec, lengths: TensorSpec, seq_axis: int, batch_axis: int
) -> TensorSpec:
    (count,) = lengths.dims(1, "lengths")
    if x.shape is not None:
        if one_axis(seq_axis, len(x.shape)) == one_axis(batch_axis, len(x.shape)):
            raise ValueError("seq_axis and batch_axis must be different axes")
        same_size(count, x.shape[batch_axis], "the numbers of lengths and of sequences")
        steps = x.shape[seq_axis]
        if steps is not None and lengths.value is not None and (lengths.value > steps).any():
            raise ValueError(f"lengths holds {lengths.value.max()}, but there are {steps} steps")
    return TensorSpec(x.shape, x.dtype)


def invert_permutation(x: Array) -> Array:
    invert_permutation_specs(spec_of(x))
    inverse = np.argsort(x, axis=None)
    if (x.ravel()[inverse] != np.arange(x.size)).any():
        raise ValueError(f"x must hold each of 0 to {x.size - 1} once")
    return inverse.astype(x.dtype).reshape(x.shape)


def invert_permutation_specs(x: TensorSpec) -> TensorSpec:
    if x.shape is not None and sum(size not in (1, None) for size in x.shape) > 1:
        raise ValueError(f"x must be a vector, not of shape {x.shape}")
    return TensorSpec(x.shape, x.dtype)
