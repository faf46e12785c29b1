"""Sums along the last axis of float32 and float64, in loops that start sooner than `np.add`'s.

Equal rows get equal sums, which a product of a matrix with ones would not promise.
"""

import functools

import numpy as np

from ...values.types import Array, DType

_LONGEST_DOT = 1024  # BLAS adds terms in a few runs side by side, so longer ones would lose digits
_RUN = 512  # of a longer row
_SCATTERED_RUN = 128  # of a row that is scattered in memory, and so has one running total
_SHORTEST_DOT = 64  # below which a call of BLAS for each row costs more than the terms
_LEAST_PRODUCTS = 2.0**-80  # beside which products that underflow are nothing


@functools.lru_cache(64)
def ones(width: int, dtype: DType) -> Array:
    return np.ones(width, dtype)


@np.errstate(all="ignore")
def row_sums(x: Array, y: Array | None = None) -> Array | None:
    """Sum the rows of `x`, or of `x * y` for a `y` of the same shape.

    It gives None if a sum may have left the range. The caller's plain formula then gives the right
    values and warnings.
    """
    factors = (x,) if y is None else (x, y)
    is_scattered = any(one.strides[-1] != one.itemsize for one in factors)
    run, longest = (_SCATTERED_RUN, _SCATTERED_RUN) if is_scattered else (_RUN, _LONGEST_DOT)
    rest = x.shape[-1] % run
    if x.shape[-1] <= longest:
        totals = _short_sums(*factors)
    else:
        runs = [one[..., rest:].reshape(*one.shape[:-1], -1, run) for one in factors]
        totals = np.add.reduce(_short_sums(*runs), -1, np.float64)
        if rest:
            totals += _short_sums(*[one[..., :rest] for one in factors])
        totals = totals.astype(x.dtype)
    sizes = np.abs(totals)
    if not sizes.max(initial=0) < np.inf:
        return None
    if y is not None and sizes.min(initial=1) <= _LEAST_PRODUCTS:
        tiny_rows = (one[sizes <= _LEAST_PRODUCTS] for one in np.broadcast_arrays(x, y))
        if all((rows != 0).any() for rows in tiny_rows):  # zeros, as in padding, lose nothing
            return None
    return np.asarray(totals)


def _short_sums(x: Array, y: Array | None = None) -> Array:
    if x.shape[-1] >= _SHORTEST_DOT and x.strides[-1] == x.itemsize:
        return np.asarray(np.vecdot(x, ones(x.shape[-1], x.dtype) if y is None else y))
    return np.asarray(np.einsum("...i->...", x) if y is None else np.einsum("...i,...i", x, y))
