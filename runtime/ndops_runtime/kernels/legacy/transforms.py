"""Functions of one element that only ND4J's older interface has, or has under these names."""

import numpy as np

from ...values.types import Array, Scalar
from ..numerics.precision import booleans_as_integers, in_float32

_STABLE_LIMIT = 3.79297773665


@in_float32
def stabilize(x: Array, k: float) -> Array:
    limit = _STABLE_LIMIT / abs(k) if k else np.inf
    return x.clip(-limit, limit)


@booleans_as_integers
def one_minus(x: Array) -> Array:
    return np.subtract(np.ones((), x.dtype), x)


@booleans_as_integers
def times_one_minus(x: Array) -> Array:
    return np.asarray(x * one_minus(x))


@in_float32
def set_range(x: Array, low: float, high: float) -> Array:
    outside = np.flatnonzero(~((x >= low) & (x <= high)))
    result, strays = x.copy(), x.take(outside)
    with np.errstate(over="ignore", under="ignore"):
        scaled = 1 / (1 + np.exp(-strays)) if (low, high) == (0, 1) else strays * (high - low)
    result.reshape(-1)[outside] = np.floor(scaled) + low
    return result


@in_float32
def leakyrelu(x: Array, alpha: Scalar) -> Array:
    return np.where(x < 0, np.minimum(x, 0) * float(alpha), x)
