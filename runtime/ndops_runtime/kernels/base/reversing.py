"""Ops that turn an order around."""

import numpy as np

from ...specs import TensorSpec, sorted_axes
from ...types import Array
from ..axes import axes_of


def reverse(x: Array, axis: tuple[int, ...] | None) -> Array:
    axes = axes_of(x, axis) if axis else ()
    return np.flip(x, axes) if axes else x


def reverse_specs(x: TensorSpec, axis: tuple[int, ...] | TensorSpec | None) -> TensorSpec:
    if x.shape is not None and not isinstance(axis, TensorSpec):
        sorted_axes(axis, len(x.shape) or 1)
    return TensorSpec(x.shape, x.dtype)
