"""Activation functions, element by element."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...values.types import Array
from ..arguments.whole_numbers import check_whole, round_options
from ..math.comparison import maximum
from ..numerics.blocks import MANY, blockwise
from ..numerics.gaussian import FEW_FOR_SCIPY, gelu_to
from ..numerics.precision import in_float32

RATIONAL_HEIGHT = 1.7159
RATIONAL_QUARTIC = 1.41645
_GELU_LINEAR = 2 * math.sqrt(2 / math.pi)
_GELU_CUBIC = 0.044715 * _GELU_LINEAR

# A curve that levels off is still right after an overflow or underflow, so neither should warn.
saturating = np.errstate(over="ignore", under="ignore")


def relu(x: Array, cutoff: float, out: Array | None = None) -> Array:
    if cutoff:
        check_whole(x.dtype, cutoff=cutoff)
    if out is None and x.size < MANY:
        return np.asarray(np.maximum(x, x.dtype.type(cutoff)))
    return maximum(x, np.asarray(x.dtype.type(cutoff)), out)


def relu_nd4j_dtypes(x: Any, cutoff: Any) -> dict[str, Any]:
    return round_options(x, cutoff=cutoff)


@blockwise
@saturating
def sigmoid(x: Array, out: Array) -> None:
    _divide_by_odds(out, 1, np.negative(x, out=out))


def _divide_by_odds(out: Array, numerator: Array | float, against: Array) -> None:
    """Store `numerator * sigmoid(-against)`. It overwrites `against`."""
    np.exp(against, out=against)
    against += 1
    np.divide(numerator, against, out=out)


@blockwise
@saturating
def log_sigmoid(x: Array, out: Array) -> None:
    np.negative(_softplus_to(out, np.asarray(-x)), out=out)


@blockwise
@saturating
def hard_sigmoid(x: Array, out: Array) -> None:
    (0.2 * x + 0.5).clip(0, 1, out)


@in_float32
def hard_tanh(x: Array) -> Array:
    return np.clip(x, -1, 1)


@blockwise
@saturating
def rational_tanh(x: Array, out: Array) -> None:
    y = np.minimum(np.abs(x) * (2 / 3), 1e5)  # beyond which the curve is flat, even in float64
    rise = y * (1 + y * (1 + RATIONAL_QUARTIC * y * y))
    np.copysign(RATIONAL_HEIGHT * rise / (1 + rise), x, out=out)


@in_float32
def rectified_tanh(x: Array) -> Array:
    return np.asarray(np.tanh(positive_part(x)))


@blockwise
@saturating
def softplus(x: Array, out: Array) -> None:
    _softplus_to(out, x)


def _softplus_to(out: Array, x: Array) -> Array:
    return np.add(np.log1p(np.exp(-np.abs(x))), positive_part(x), out=out)


def positive_part(x: Array) -> Array:
    return np.maximum(x, 0) if x.size < MANY else maximum(x, np.zeros((), x.dtype))


def negative_part(x: Array) -> Array:
    """Return `minimum(x, 0)`, whose zeros may have either sign."""
    return np.minimum(x, 0) if x.size < MANY else x.clip(-np.inf, 0)


@blockwise
def softsign(x: Array, out: Array) -> None:
    np.divide(x, 1 + np.abs(x), out=out)


@blockwise
@saturating
def swish(x: Array, out: Array) -> None:
    _divide_by_odds(out, x, np.asarray(-x))


@blockwise
@saturating
def mish(x: Array, out: Array) -> None:
    np.multiply(x, np.tanh(_softplus_to(np.empty_like(x), x)), out=out)


@blockwise
@saturating
def gelu(x: Array, out: Array) -> None:
    _divide_by_odds(out, x, np.asarray(-1.702 * x))


@blockwise
@saturating
def precise_gelu(x: Array, out: Array) -> None:
    # (1 + tanh(u)) / 2 is sigmoid(2 u), which keeps its digits far below 0.
    _divide_by_odds(out, x, np.asarray(x * (-_GELU_LINEAR - _GELU_CUBIC * x * x)))


@blockwise
@saturating
def exact_gelu(x: Array, out: Array) -> None:
    # A plan first tries a kernel on no rows, which must not load SciPy.
    if x.dtype == np.float32 and not 0 < x.size <= FEW_FOR_SCIPY:
        gelu_to(out, x)
    else:
        import scipy.special

        np.multiply(x, scipy.special.ndtr(x), out=out)
