"""Boolean algebra, element by element."""

import numpy as np

from ...values.types import Array


def logical_and(x: Array, y: Array) -> Array:
    return np.asarray(np.logical_and(x, y), x.dtype)


def logical_or(x: Array, y: Array) -> Array:
    return np.asarray(np.logical_or(x, y), x.dtype)


def logical_xor(x: Array, y: Array) -> Array:
    return np.asarray(np.logical_xor(x, y), x.dtype)
