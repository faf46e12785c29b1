"""Fixed powers and roots."""

import numpy as np

from ...types import Array


def sqrt(x: Array) -> Array:
    return np.sqrt(x)


def square(x: Array) -> Array:
    return np.square(x)
