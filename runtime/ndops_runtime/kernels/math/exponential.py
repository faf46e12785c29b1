"""Exponentials and logarithms."""

import numpy as np

from ...values.types import Array, Scalar
from ..numerics.precision import in_float32


@in_float32
def log_base(x: Array, base: Scalar) -> Array:
    return np.divide(np.log(x), np.log(float(base)), dtype=x.dtype)
