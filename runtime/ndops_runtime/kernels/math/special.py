"""The error, gamma, zeta and beta functions."""

import numpy as np

from ...values.dtypes import FLOAT32, FLOAT64
from ...values.types import Array
from ..numerics.blocks import blockwise
from ..numerics.gaussian import FEW_FOR_SCIPY, erf_to, float32_erfc


def _from_scipy(name: str, *operands: Array) -> Array:
    """A function of scipy.special, worked out in float64, in the dtype of the last operand."""
    import scipy.special

    wide = [np.asarray(operand, FLOAT64) for operand in operands]
    values = np.asarray(getattr(scipy.special, name)(*wide))
    if operands[-1].dtype == FLOAT64:
        return values
    with np.errstate(under="ignore"):
        return values.astype(operands[-1].dtype)


def _refuse(is_bad: Array, rule: str) -> None:
    if is_bad.any():
        raise ValueError(rule)


@blockwise
def erf(x: Array, out: Array) -> None:
    if x.dtype == FLOAT32:
        erf_to(out, x)
    else:
        out[...] = _from_scipy("erf", x)


def erfc(x: Array) -> Array:
    return (
        float32_erfc(x)
        if x.size > 8 * FEW_FOR_SCIPY and x.itemsize <= 4
        else _from_scipy("erfc", x)
    )


def lgamma(x: Array) -> Array:
    return _from_scipy("gammaln", x)


def digamma(x: Array) -> Array:
    is_pole = (x <= 0) & (x == np.floor(x))
    return np.where(is_pole, np.asarray(np.inf, x.dtype), _from_scipy("digamma", x))


def polygamma(n: Array, x: Array) -> Array:
    _refuse(n < 0, "n must not be negative")
    if x.itemsize <= 4 and x.size > FEW_FOR_SCIPY and not n.ndim and n == 1 and x.min() > 0:
        return _trigamma(x)  # as the gradient of digamma calls it
    n, x = np.broadcast_arrays(n, x)
    result, is_first = np.empty(x.shape, x.dtype), n == 0
    result[is_first] = digamma(x[is_first])
    # SciPy's own polygamma works out both kinds for every element.
    above = n[~is_first].astype(np.float64) + 1
    factors = (-1.0) ** above * _from_scipy("gamma", above)
    with np.errstate(under="ignore"):
        result[~is_first] = factors * _from_scipy("zeta", above, x[~is_first].astype(np.float64))
    return result


@blockwise
@np.errstate(under="ignore")
def _trigamma(x: Array, out: Array) -> None:
    """Add six terms of `1 / (x + k)**2` and an asymptotic series, for positive float32 `x`."""
    wide = x.astype(np.float64)
    near = sum(1 / np.square(wide + k) for k in range(6))
    r = 1 / (wide + 6)
    out[...] = near + r * (1 + r * (1 / 2 + r * (1 / 6 + r * r * (r * r / 42 - 1 / 30))))


def igamma(a: Array, x: Array) -> Array:
    return _from_scipy("gammainc", a, x)


def igammac(a: Array, x: Array) -> Array:
    return _from_scipy("gammaincc", a, x)


def zeta(x: Array, q: Array) -> Array:
    _refuse(x <= 1, "x must be above 1")
    _refuse(q <= 0, "q must be above 0")
    return _from_scipy("zeta", x, q)


def betainc(a: Array, b: Array, x: Array) -> Array:
    _refuse((a <= 0) | (b <= 0), "a and b must be above 0")
    _refuse((x < 0) | (x > 1), "x must be from 0 to 1")
    return _from_scipy("betainc", a, b, x)
