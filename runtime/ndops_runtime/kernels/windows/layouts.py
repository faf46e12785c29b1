"""Views of any data or weights format in the one order that the numerical code takes.

Data is (batch, channels, *spatial), and weights are (outputs, inputs, *kernel). A format names
each axis by a letter: N and C in data, O and I in weights, and any other for a spatial axis.
"""

from __future__ import annotations

import functools

import numpy as np

from ...values.specs import Shape, TensorSpec
from ...values.types import Array, DType
from .slides import Ints


@functools.cache
def _standard_axes(layout: str) -> Ints:
    leading = [layout.index(letter) for letter in ("NC" if "N" in layout else "OI")]
    return (*leading, *(axis for axis in range(len(layout)) if axis not in leading))


@functools.cache
def _layout_axes(layout: str) -> Ints:
    return tuple(map(_standard_axes(layout).index, range(len(layout))))


def to_standard(array: Array, layout: str) -> Array:
    return array.transpose(_standard_axes(layout))


def from_standard(array: Array, layout: str) -> Array:
    return array.transpose(_layout_axes(layout))


def in_layout(array: Array, layout: str) -> Array:
    """A result in standard order, as a contiguous array in `layout`."""
    return np.ascontiguousarray(from_standard(array, layout))


def concrete_shape(shape: Shape) -> Ints:
    """The sizes that a shape rule gave for arrays, none of which is free."""
    return tuple(size or 0 for size in shape)


def standard_shape(spec: TensorSpec, layout: str, name: str) -> Shape:
    """The sizes of the argument `name` in standard order. Its rank is checked."""
    shape = spec.dims(len(layout), name)
    return tuple(shape[axis] for axis in _standard_axes(layout))


def shared_rank(*specs: TensorSpec) -> int | None:
    """The number of axes of the first tensor that has a known one."""
    shape = next((spec.shape for spec in specs if spec.shape is not None), None)
    if shape is not None and len(shape) < 3:
        raise ValueError(f"it needs a spatial axis after the first two, but got shape {shape}")
    return None if shape is None else len(shape)


def layout_shape(shape: Shape, layout: str) -> Shape:
    return tuple(shape[axis] for axis in _layout_axes(layout))


def is_channels_last(array: Array) -> bool:
    """Whether data in standard order has its channels side by side in memory."""
    return array.shape[1] > 1 and abs(array.strides[1]) < abs(array.strides[-1])


@functools.cache
def _channels_last_axes(rank: int) -> tuple[Ints, Ints]:
    """The transpositions from the standard order, and back to it."""
    return (0, *range(2, rank), 1), (0, rank - 1, *range(1, rank - 1))


def to_channels_last(array: Array) -> Array:
    """A view of data in standard order as (batch, *spatial, channels)."""
    return array.transpose(_channels_last_axes(array.ndim)[0])


def allocate(shape: Ints, dtype: DType, channels_last: bool) -> Array:
    """Uninitialised data in standard order, with the channels first or last in memory."""
    if not channels_last:
        return np.empty(shape, dtype)
    array = np.empty((shape[0], *shape[2:], shape[1]), dtype)
    return array.transpose(_channels_last_axes(len(shape))[1])
