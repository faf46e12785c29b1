"""Tests of single elements and of whole tensors, and the repair of NaNs."""

import numpy as np

from ...values.dtypes import is_float
from ...values.types import Array, Scalar
from ..numerics.bit_selection import fast_where


def replace_nans(x: Array, value: Scalar) -> Array:
    return fast_where(np.isnan(x), np.asarray(value, x.dtype), x) if is_float(x.dtype) else x.copy()


def is_numeric_tensor(x: Array) -> Array:
    return np.asarray(x.dtype.kind in "iu" or is_float(x.dtype))


def is_non_decreasing(x: Array) -> Array:
    return np.asarray(not np.count_nonzero(x.ravel()[:-1] > x.ravel()[1:]))


def is_strictly_increasing(x: Array) -> Array:
    return np.asarray(not np.count_nonzero(x.ravel()[:-1] >= x.ravel()[1:]))
