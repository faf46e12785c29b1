"""Arithmetic with a tensor that is laid along chosen axes of another.

The kernels spare the copy of `y` that the definitions make.
"""

from __future__ import annotations

import numpy as np

from ...values.specs import TensorSpec
from ...values.types import Array
from ..math.arithmetic import divide
from ..numerics.precision import booleans_as_integers
from .along_axes import align_to_axes, check_fit
from .elements import further_from_zero, nearer_to_zero


def along_axes_specs(x: TensorSpec, y: TensorSpec, axis: tuple[int, ...]) -> TensorSpec:
    check_fit(x.shape, y.shape, axis)
    return TensorSpec(x.shape, x.dtype)


def broadcast_add(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.add(x, align_to_axes(x, y, axis))


@booleans_as_integers
def broadcast_sub(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.subtract(x, align_to_axes(x, y, axis))


@booleans_as_integers
def broadcast_rsub(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.subtract(align_to_axes(x, y, axis), x)


def broadcast_mul(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.multiply(x, align_to_axes(x, y, axis))


def broadcast_div(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return divide(x, align_to_axes(x, y, axis))


def broadcast_rdiv(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return divide(align_to_axes(x, y, axis), x)


def broadcast_copy(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.broadcast_to(align_to_axes(x, y, axis), x.shape).copy()


def broadcast_max(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.maximum(x, align_to_axes(x, y, axis))


def broadcast_min(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.minimum(x, align_to_axes(x, y, axis))


def broadcast_amax(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return further_from_zero(x, align_to_axes(x, y, axis))


def broadcast_amin(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return nearer_to_zero(x, align_to_axes(x, y, axis))
