"""Functions that move in steps."""

import numpy as np

from ...dtypes import is_float
from ...types import Array


def sign(x: Array) -> Array:
    return np.subtract(x > 0, x < 0, dtype=x.dtype)


def floor(x: Array) -> Array:
    return np.floor(x) if is_float(x.dtype) else x.copy()
