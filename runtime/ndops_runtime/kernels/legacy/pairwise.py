"""Arithmetic on pairs of elements."""

import numpy as np

from ...values.types import Array
from ..numerics.precision import booleans_as_integers, wider_on_overflow
from .elements import further_from_zero, nearer_to_zero, nearest_remainder

amax_pairwise = further_from_zero
amin_pairwise = nearer_to_zero


@booleans_as_integers
def remainder_pairwise(x: Array, y: Array) -> Array:
    return nearest_remainder(x, y)


@wider_on_overflow
def relative_error(x: Array, y: Array) -> Array:
    total = np.abs(x) + np.abs(y)
    return np.asarray(np.divide(np.abs(x - y), np.where(total == 0, 1, total)))
