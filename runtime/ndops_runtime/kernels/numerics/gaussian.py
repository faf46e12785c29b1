"""erf, erfc and GELU for float32, in NumPy's vector loops. SciPy's are scalar.

erf and the normal distribution are each a sigmoid of an odd polynomial, which rises or falls all
the way, so no input needs clipping. The coefficients are minimax fits to the relative error, by
reweighted least squares. That error is below 1e-7 for erf and erfc, and 7e-7 for GELU.
"""

from collections.abc import Sequence

import numpy as np

from ...values.types import Array
from .bit_selection import fast_where
from .blocks import blockwise

FEW_FOR_SCIPY = 256  # elements, on which SciPy ends sooner than the many calls here
_ATANH_OF_ERF = (
    *(1.12837927, 0.102769056, -1.91830718e-4, -6.19784721e-4),
    *(8.76373472e-5, -5.66847833e-6, 1.41852353e-7),
)
_LOG_ODDS_AGAINST = (
    *(-1.59577257, -0.0726570229, 5.68807326e-5, 1.13643223e-4),
    *(-8.43411222e-6, 3.02508486e-7, -4.55175814e-9),
)
_TAIL = -3.5  # where the fit for GELU ends
# erfc(z) * exp(z * z) / t, in powers of t = 2 / (2 + z)
_SCALED_ERFC = (
    *(0.282086222, 0.282378722, 0.243079089, 0.20278389, -0.0268535985),
    *(0.278396119, -0.487485825, 0.284712297, -0.0590969581),
)
_PEAK = (2 * np.pi) ** -0.5  # of the density
_ERFC_VANISHES = 11.0


def _times_polynomial(factor: Array, at: Array, coefficients: Sequence[float]) -> Array:
    result = np.multiply(at, coefficients[-1], out=np.empty_like(at))
    for coefficient in coefficients[-2:0:-1]:
        result += coefficient
        result *= at
    result += coefficients[0]
    result *= factor
    return result


@np.errstate(over="ignore", under="ignore")
def erf_to(out: Array, x: Array) -> None:
    np.tanh(_times_polynomial(x, np.square(x), _ATANH_OF_ERF), out=out)


@blockwise
@np.errstate(under="ignore")
def float32_erfc(x: Array, out: Array) -> None:
    sizes = np.abs(x).clip(0, _ERFC_VANISHES)
    nearness = 2 / (2 + sizes)
    tails = _times_polynomial(nearness, nearness, _SCALED_ERFC)
    # exp would magnify the rounding of the square, so the part that is rounded off counts too.
    squares = np.square(sizes, dtype=np.float64)
    rounded = squares.astype(x.dtype)
    squares -= rounded
    tails -= tails * squares.astype(x.dtype)
    tails *= np.exp(-rounded)
    fast_where(x < 0, 2 - tails, tails, out)


def gelu_to(out: Array, x: Array) -> None:
    """Store `x` times the normal distribution at `x`. `out` may be `x`."""
    x = x if x.shape == out.shape else np.broadcast_to(x, out.shape)
    places = np.flatnonzero(x < _TAIL)
    far = x.take(places)
    odds = _times_polynomial(x, np.square(x), _LOG_ODDS_AGAINST)
    np.exp(odds, out=odds)
    odds += 1
    np.divide(x, odds, out=out)
    if far.size:
        out.put(places, _gelu_of_tail(far))


def _gelu_of_tail(x: Array) -> Array:
    """By Laplace's continued fraction for the density over the distribution."""
    ratio = x
    for step in range(9, 0, -1):
        ratio = x + step / ratio
    return np.asarray(np.exp(np.square(x, dtype=np.float64) * -0.5) * (x / ratio * -_PEAK), x.dtype)
