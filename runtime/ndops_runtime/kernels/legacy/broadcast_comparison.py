"""Comparisons with a tensor that is laid along chosen axes of another."""

import numpy as np

from ...values.dtypes import BOOL
from ...values.specs import TensorSpec
from ...values.types import Array
from .along_axes import align_to_axes, check_fit


def comparison_specs(x: TensorSpec, y: TensorSpec, axis: tuple[int, ...]) -> TensorSpec:
    check_fit(x.shape, y.shape, axis)
    return TensorSpec(x.shape, BOOL)


def broadcast_equals(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.equal(x, align_to_axes(x, y, axis))


def broadcast_not_equals(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.not_equal(x, align_to_axes(x, y, axis))


def broadcast_greater(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.greater(x, align_to_axes(x, y, axis))


def broadcast_greater_equal(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.greater_equal(x, align_to_axes(x, y, axis))


def broadcast_less(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.less(x, align_to_axes(x, y, axis))


def broadcast_less_equal(x: Array, y: Array, axis: tuple[int, ...]) -> Array:
    return np.less_equal(x, align_to_axes(x, y, axis))
