"""Fixed powers and roots."""

import numpy as np

from ...values.types import Array
from ..numerics.precision import booleans_as_integers
from .arithmetic import divide


@booleans_as_integers
def square(x: Array) -> Array:
    return np.square(x)


@booleans_as_integers
def cube(x: Array) -> Array:
    return np.multiply(np.square(x), x)


@booleans_as_integers
def reciprocal(x: Array) -> Array:
    return divide(np.ones((), x.dtype), x)


def rsqrt(x: Array) -> Array:
    return np.reciprocal(np.sqrt(x))
