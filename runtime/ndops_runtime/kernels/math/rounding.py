"""Functions that move in steps."""

import numpy as np

from ...values.dtypes import is_float
from ...values.types import Array, Scalar
from ..numerics.bit_selection import with_sign_of
from ..numerics.blocks import MANY, blockwise
from ..numerics.precision import booleans_as_integers

# By the bytes in a float. Adding a whole half would round this very number up to 1.
_BELOW_HALF = {4: 0.5 - 2.0**-25, 8: 0.5 - 2.0**-54}


@booleans_as_integers
def sign(x: Array) -> Array:
    if x.size < MANY:
        return np.subtract(x > 0, x < 0, dtype=x.dtype)
    return np.subtract(x > 0, x < 0, dtype=np.int8).astype(x.dtype)


def floor(x: Array) -> Array:
    return np.floor(x) if is_float(x.dtype) else x.copy()


def ceil(x: Array) -> Array:
    return np.ceil(x) if is_float(x.dtype) else x.copy()


def rint(x: Array) -> Array:
    return np.rint(x) if is_float(x.dtype) else x.copy()


def round(x: Array) -> Array:
    return _round_half_away(x) if is_float(x.dtype) else x.copy()


@blockwise
def _round_half_away(x: Array, out: Array) -> None:
    np.trunc(x + with_sign_of(_BELOW_HALF[x.itemsize], x), out=out)


def step(x: Array, cutoff: Scalar) -> Array:
    return np.asarray(x > (np.asarray(cutoff, x.dtype) if is_float(x.dtype) else cutoff), x.dtype)
