"""Comparisons, element by element."""

import numpy as np

from ...values.types import Array
from ..numerics.blocks import MANY


def maximum(x: Array, y: Array, out: Array | None = None) -> Array:
    if out is None and (x.ndim == y.ndim or x.size + y.size < MANY):
        return np.maximum(x, y)
    return _pick_by_clipping(np.maximum, x, y, out)


def minimum(x: Array, y: Array, out: Array | None = None) -> Array:
    if out is None and (x.ndim == y.ndim or x.size + y.size < MANY):
        return np.minimum(x, y)
    return _pick_by_clipping(np.minimum, x, y, out)


def _pick_by_clipping(pick: np.ufunc, x: Array, y: Array, out: Array | None) -> Array:
    """Against one number, `clip` is four times as fast as a maximum or a minimum."""
    array, bound = (x, y) if x.ndim else (y, x)
    if bound.ndim or not array.ndim or x.dtype.char not in "fd":
        return np.asarray(pick(x, y, out=out))
    low, high = (bound, np.inf) if pick is np.maximum else (-np.inf, bound)
    result: Array = array.clip(low, high, out)
    if bound is y and not y:
        result += y  # so that -0.0 against 0.0 gives the same sign as `pick` would
    return result
