"""Sums along the last axis of float32 and float64, in loops that start sooner than `np.add`'s.

Equal rows get equal sums, which a product of a matrix with ones would not promise.
"""

import functools

import numpy as np

from ...values.types import Array, DType

_LONGEST_DOT = 1024  # BLAS adds terms in a few runs side by side, so longer ones would lose digits
_RUN = 512  # of a longer row
_SHORTEST_DOT = 64  # below which a call of BLAS for each row costs more than the terms
_LEAST_PRODUCTS = 2.0**-80  # beside which products that underflow are nothing


@functools.lru_cache(64)
def ones(width: int, dtype: DType) -> Array:
    return np.ones(width, dtype)


@np.errstate(all="ignore")
def row_sums(x: Array, y: Array | None = None) -> Array | None:
    """Of `x`, or of `x * y` in one shape.

    It gives None for rows that are scattered in memory, and if a sum may have left the range.
    The caller's plain formula then gives the right values and warnings.
    """
    if x.strides[-1] != x.itemsize or (y is not None and y.strides[-1] != y.itemsize):
        return None
    factors, rest = (x,) if y is None else (x, y), x.shape[-1] % _RUN
    if x.shape[-1] <= _LONGEST_DOT:
        totals = _short_sums(*factors)
    else:
        runs = [one[..., rest:].reshape(*one.shape[:-1], -1, _RUN) for one in factors]
        totals = np.add.reduce(_short_sums(*runs), -1, np.float64)
        if rest:
            totals += _short_sums(*[one[..., :rest] for one in factors])
        totals = totals.astype(x.dtype)
    sizes = np.abs(totals)
    if not sizes.max(initial=0) < np.inf:
        return None
    if y is not None and sizes.min(initial=1) <= _LEAST_PRODUCTS:
        is_tiny = (sizes <= _LEAST_PRODUCTS)[..., None]
        if (is_tiny & (x != 0) & (y != 0)).any():  # rows of zeros, such as padding, are right
            return None
    return np.asarray(totals)


def _short_sums(x: Array, y: Array | None = None) -> Array:
    if x.shape[-1] >= _SHORTEST_DOT:
        return np.asarray(np.vecdot(x, ones(x.shape[-1], x.dtype) if y is None else y))
    return np.asarray(np.einsum("...i->...", x) if y is None else np.einsum("...i,...i", x, y))
