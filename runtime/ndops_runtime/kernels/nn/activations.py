"""Activation functions, element by element."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...values.types import Array
from ..fractions import check_whole, made_whole
from ..gaussian import fast_gelu_to
from ..precision import in_float32

RATIONAL_HEIGHT = 1.7159
RATIONAL_QUARTIC = 1.41645
_GELU_LINEAR = 2 * math.sqrt(2 / math.pi)
_GELU_CUBIC = 0.044715 * _GELU_LINEAR

# For a curve that levels off, so that a step which overflows or underflows still ends on it.
saturating = np.errstate(over="ignore", under="ignore")


def relu(x: Array, cutoff: float) -> Array:
    if cutoff:
        check_whole(x.dtype, cutoff=cutoff)
    return np.asarray(np.maximum(x, x.dtype.type(cutoff)))


def relu_nd4j_dtypes(x: Any, cutoff: Any) -> dict[str, Any]:
    return made_whole(x, cutoff=cutoff)


def relu_out(out: Array, x: Array, cutoff: float) -> None:
    x.clip(x.dtype.type(cutoff), np.inf, out=out)  # twice as fast as a maximum with a number


@in_float32
@saturating
def sigmoid(x: Array) -> Array:
    result = np.empty_like(x)
    _divide_by_odds(result, 1, np.negative(x, out=result))
    return result


def _divide_by_odds(out: Array, numerator: Array | float, against: Array) -> None:
    """Store `numerator * sigmoid(-against)`. It overwrites `against`."""
    np.exp(against, out=against)
    against += 1
    np.divide(numerator, against, out=out)


@saturating
def sigmoid_out(out: Array, x: Array) -> None:
    _divide_by_odds(out, 1, np.negative(x, out=out))


def log_sigmoid(x: Array) -> Array:
    return -softplus(np.asarray(-x))


@in_float32
@saturating
def hard_sigmoid(x: Array) -> Array:
    return np.clip(0.2 * x + 0.5, 0, 1)


@in_float32
def hard_tanh(x: Array) -> Array:
    return np.clip(x, -1, 1)


@in_float32
@saturating
def rational_tanh(x: Array) -> Array:
    y = np.minimum(np.abs(x) * (2 / 3), 1e5)  # beyond which the curve is flat, even in float64
    rise = y * (1 + y * (1 + RATIONAL_QUARTIC * y * y))
    return np.asarray(np.copysign(RATIONAL_HEIGHT * rise / (1 + rise), x))


@in_float32
@saturating
def softplus(x: Array) -> Array:
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))


@in_float32
def softsign(x: Array) -> Array:
    return np.asarray(x / (1 + np.abs(x)))


@in_float32
@saturating
def swish(x: Array) -> Array:
    return np.asarray(x * sigmoid(x))


@saturating
def swish_out(out: Array, x: Array) -> None:
    _divide_by_odds(out, x, np.asarray(-x))


@in_float32
@saturating
def mish(x: Array) -> Array:
    return np.asarray(x * np.tanh(softplus(x)))


@in_float32
@saturating
def gelu(x: Array) -> Array:
    return np.asarray(x * sigmoid(1.702 * x))


@in_float32
@saturating
def precise_gelu(x: Array) -> Array:
    # (1 + tanh(u)) / 2 is sigmoid(2 u), which keeps its digits far below 0.
    return np.asarray(x * sigmoid(x * (_GELU_LINEAR + _GELU_CUBIC * x * x)))


@saturating
def precise_gelu_out(out: Array, x: Array) -> None:
    _divide_by_odds(out, x, np.asarray(x * (-_GELU_LINEAR - _GELU_CUBIC * x * x)))


@in_float32
@saturating
def exact_gelu(x: Array) -> Array:
    import scipy.special

    return np.asarray(x * scipy.special.ndtr(x))


def exact_gelu_out(out: Array, x: Array) -> None:
    if x.dtype == np.float32:
        fast_gelu_to(out, x)
    else:
        out[...] = exact_gelu(x)
