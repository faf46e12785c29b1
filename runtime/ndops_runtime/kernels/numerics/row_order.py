"""Sort the positions in each row. Equal elements keep their order, and NaN is the greatest."""

import numpy as np

from ...values.types import Array
from .axes import nth_smallest
from .blocks import MANY

_INT32 = np.iinfo(np.int32)


def stable_order(rows: Array, descending: bool = False) -> Array:
    """The positions that sort the last axis."""
    width = rows.shape[-1]
    keys = _int32_keys(rows) if rows.size >= MANY // 4 and 8 <= width <= _INT32.max else None
    if keys is None:
        if not descending:
            return rows.argsort(kind="stable")
        # Sorting the mirror image puts the first of equal elements on top.
        return np.asarray(width - 1 - rows[..., ::-1].argsort(kind="stable")[..., ::-1])
    # NumPy's vector sort is not stable, but no two keys are equal once they end in a position.
    packed = (~keys if descending else keys).astype(np.int64, order="C")
    packed <<= 32
    packed |= np.arange(width)
    packed.sort()
    packed &= _INT32.max
    return packed


def _int32_keys(x: Array) -> Array | None:
    """Numbers that are ordered as `x` is, if 32 bits can hold them."""
    if x.dtype == np.float32:
        bits = x.view(np.int32)
        sizes, signs = bits & _INT32.max, bits >> 31
        keys: Array = (sizes ^ signs) - signs  # 0.0 and -0.0 get the same key
        keys[np.isnan(x)] = _INT32.max
        return keys
    fits = x.dtype.kind in "iu" and _INT32.min <= int(x.min()) and int(x.max()) <= _INT32.max
    return x.astype(np.int32, copy=False) if fits else None


def greatest_first(x: Array, k: int) -> Array:
    """Return the positions of each row's `k` greatest elements, sorting as few as it can."""
    width = x.shape[-1]
    if x.size >= MANY and width >= max(8 * k, 128) and x.dtype.kind in "iuf":
        rows, groups = x.reshape(-1, width), max(4 * k, min(width // 8, 512))
        # At least `k` elements reach the kth greatest maximum, so smaller ones can be dropped.
        maxima = rows[:, : width - width % groups].reshape(len(rows), -1, groups).max(1)
        places = np.flatnonzero(~(rows < nth_smallest(maxima, groups - k)[:, None]))
        if len(places) <= x.size // 4:  # unless many are equal
            owners, columns = np.divmod(places[stable_order(rows.take(places), True)], width)
            starts = places.searchsorted(np.arange(0, x.size, width))
            found: Array = columns[stable_order(owners)[starts[:, None] + np.arange(k)]]
            return found.reshape(*x.shape[:-1], k)
    return stable_order(x, True)[..., :k].copy()
