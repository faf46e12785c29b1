"""Arithmetic on pairs of elements."""

import numpy as np

from ...values.types import Array
from ..math import arithmetic
from ..numerics.precision import booleans_as_integers, in_float32, wider_on_overflow
from .elements import nearest_remainder

pow_pairwise = booleans_as_integers(arithmetic.pow)
remainder_pairwise = booleans_as_integers(nearest_remainder)


@wider_on_overflow
def relative_error(x: Array, y: Array) -> Array:
    total = np.abs(x) + np.abs(y)
    return np.asarray(np.divide(np.abs(x - y), np.where(total == 0, 1, total)))


@in_float32
def binary_relative_error(x: Array, y: Array, threshold: float) -> Array:
    return np.asarray(relative_error(x, y) > threshold, x.dtype)


@in_float32
def binary_minimal_relative_error(
    x: Array, y: Array, threshold: float, min_difference: float
) -> Array:
    is_flagged = (relative_error(x, y) > threshold) & (np.abs(x - y) >= min_difference)
    return np.asarray(is_flagged, x.dtype)
