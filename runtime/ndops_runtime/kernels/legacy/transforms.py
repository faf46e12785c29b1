"""Functions of one element that only ND4J's older interface has, or has under these names."""

import numpy as np

from ...values.types import Array, Scalar
from ..precision import booleans_as_integers, in_float32

_CUTOFF = 3.79297773665
RATIONAL_HEIGHT = 1.7159
RATIONAL_QUARTIC = 1.41645


def old_assign(x: Array) -> Array:
    return x.copy()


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
def stabilize(x: Array, k: float) -> Array:
    limit = _CUTOFF / abs(k) if k else np.inf
    return np.clip(x, -limit, limit)


@in_float32
def hard_sigmoid(x: Array) -> Array:
    return np.clip(0.2 * x + 0.5, 0, 1)


@in_float32
def leakyrelu(x: Array, alpha: Scalar) -> Array:
    return np.where(x < 0, np.minimum(x, 0) * float(alpha), x)


def rational_argument(x: Array) -> Array:
    """`|2x / 3|`, held where the curve is already flat, so that its powers stay finite."""
    return np.minimum(np.abs(x) * (2 / 3), 1e9 if x.itemsize == 4 else 1e70)


def rational_excess(m: Array) -> Array:
    """The denominator of the rational tanh, less 1."""
    return np.asarray(m * (1 + m * (1 + RATIONAL_QUARTIC * m * m)))


@in_float32
def rational_tanh(x: Array) -> Array:
    excess = rational_excess(rational_argument(x))
    return np.asarray(np.copysign(RATIONAL_HEIGHT * excess / (1 + excess), x))


@in_float32
def rectified_tanh(x: Array) -> Array:
    return np.tanh(np.maximum(x, 0))
