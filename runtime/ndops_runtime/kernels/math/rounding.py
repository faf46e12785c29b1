"""Functions that move in steps."""

import numpy as np

from ...values.dtypes import is_float
from ...values.types import Array, Scalar
from ..precision import booleans_as_integers


@booleans_as_integers
def sign(x: Array) -> Array:
    return np.subtract(x > 0, x < 0, dtype=x.dtype)


def floor(x: Array) -> Array:
    return np.floor(x) if is_float(x.dtype) else x.copy()


def ceil(x: Array) -> Array:
    return np.ceil(x) if is_float(x.dtype) else x.copy()


def rint(x: Array) -> Array:
    return np.rint(x) if is_float(x.dtype) else x.copy()


def round(x: Array) -> Array:
    if not is_float(x.dtype):
        return x.copy()
    fraction, whole = np.modf(x)  # adding a half instead would round 0.49999999999999994 up
    return np.asarray(whole + np.trunc(fraction + fraction))


def step(x: Array, cutoff: Scalar) -> Array:
    return np.asarray(x > (np.asarray(cutoff, x.dtype) if is_float(x.dtype) else cutoff), x.dtype)
