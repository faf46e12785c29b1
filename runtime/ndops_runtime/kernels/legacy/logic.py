"""Logic on elements of any type."""

import numpy as np

from ...values.types import Array
from .elements import comparable


def _truth(x: Array, false_value: float) -> Array:
    return np.not_equal(x, comparable(x, false_value))


def and_pairwise(x: Array, y: Array, false_value: float) -> Array:
    return np.logical_and(_truth(x, false_value), _truth(y, false_value))


def or_pairwise(x: Array, y: Array, false_value: float) -> Array:
    return np.logical_or(_truth(x, false_value), _truth(y, false_value))


def xor_pairwise(x: Array, y: Array, false_value: float) -> Array:
    return np.logical_xor(_truth(x, false_value), _truth(y, false_value))
