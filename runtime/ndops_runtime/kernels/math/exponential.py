"""Exponentials and logarithms."""

import numpy as np

from ...values.types import Array, Scalar
from ..numerics.precision import in_float32


def exp(x: Array) -> Array:
    return np.exp(x)


def log(x: Array) -> Array:
    return np.log(x)


def expm1(x: Array) -> Array:
    return np.expm1(x)


def log1p(x: Array) -> Array:
    return np.log1p(x)


@in_float32
def log_base(x: Array, base: Scalar) -> Array:
    return np.divide(np.log(x), np.log(float(base)), dtype=x.dtype)
