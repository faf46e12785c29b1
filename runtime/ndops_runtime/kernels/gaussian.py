"""erf and the normal distribution for float32, in NumPy's vector loops. SciPy's are scalar.

Each is a sigmoid of an odd polynomial. The coefficients are minimax fits, by reweighted least
squares: to the relative error of erf, and to the error of GELU. Both are below 1e-7, which leaves
float32's own rounding. The polynomials rise or fall all the way, so no input needs clipping.
"""

from collections.abc import Sequence

import numpy as np

from ..values.types import Array

_ATANH_OF_ERF = (
    *(1.12837927, 0.102769056, -1.91830718e-4, -6.19784721e-4),
    *(8.76373472e-5, -5.66847833e-6, 1.41852353e-7),
)
_LOG_ODDS_AGAINST = (
    *(-1.59576843, -0.072668567, 6.62599892e-5, 1.10480317e-4),
    *(-7.93821887e-6, 2.66892816e-7, -3.61123278e-9),
)
_TAIL = -3.5  # below which GELU's fit loses digits, since its error is absolute


def _odd_polynomial(x: Array, coefficients: Sequence[float]) -> Array:
    squares = np.square(x)
    result = np.multiply(squares, coefficients[-1], out=np.empty_like(x))
    for coefficient in coefficients[-2:0:-1]:
        result += coefficient
        result *= squares
    result += coefficients[0]
    result *= x
    return result


@np.errstate(over="ignore", under="ignore")
def fast_erf_to(out: Array, x: Array) -> None:
    np.tanh(_odd_polynomial(x, _ATANH_OF_ERF), out=out)


@np.errstate(over="ignore", under="ignore")
def fast_gelu_to(out: Array, x: Array) -> None:
    """Store `x` times the normal distribution at `x`. `out` may be `x`."""
    x = x if x.shape == out.shape else np.broadcast_to(x, out.shape)
    is_far = x < _TAIL
    far = x[is_far]
    odds = _odd_polynomial(x, _LOG_ODDS_AGAINST)
    np.exp(odds, out=odds)
    odds += 1
    np.divide(x, odds, out=out)
    if far.size:
        out[is_far] = _gelu_of_tail(far)


def _gelu_of_tail(x: Array) -> Array:
    """By Laplace's continued fraction for the density over the distribution."""
    ratio = x
    for step in range(6, 0, -1):
        ratio = x + step / ratio
    return np.asarray(x / ratio * np.exp(x * x * -0.5) * -((2 * np.pi) ** -0.5))
