"""Fixed powers and roots."""

import numpy as np

from ...types import Array
from .arithmetic import divide


def sqrt(x: Array) -> Array:
    return np.sqrt(x)


def square(x: Array) -> Array:
    return np.square(x)


def cube(x: Array) -> Array:
    return np.multiply(np.square(x), x)


def reciprocal(x: Array) -> Array:
    return divide(np.ones((), x.dtype), x)


def rsqrt(x: Array) -> Array:
    return np.reciprocal(np.sqrt(x))
