"""ND4J's variants of the arithmetic operators."""

import numpy as np

from ...values.convert import checked_cast
from ...values.dtypes import is_float
from ...values.types import Array
from ..math.arithmetic import divide, fmod
from ..numerics.precision import booleans_as_integers, in_float32


def _whole_parts(dividend: Array, divisor: Array) -> tuple[Array, Array]:
    if not is_float(dividend.dtype):
        return dividend, divisor
    divisor = np.trunc(divisor)
    if dividend.size and not divisor.all():
        raise ZeroDivisionError("the divisor holds a number whose whole part is zero")
    return np.trunc(dividend), divisor


@booleans_as_integers
@in_float32
def truncatediv(x: Array, y: Array) -> Array:
    quotients = divide(*_whole_parts(x, y))
    return np.trunc(quotients) if is_float(x.dtype) else quotients


@booleans_as_integers
def reversemod(x: Array, y: Array) -> Array:
    return fmod(*_whole_parts(y, x))


def assign(x: Array, y: Array) -> Array:
    if y.dtype.kind in "iu" and x.dtype.kind in "iu":
        y = checked_cast(y, x.dtype)
    dtype = y.dtype if x.dtype.kind == y.dtype.kind == "U" else x.dtype  # keep strings whole
    return np.broadcast_to(y, np.broadcast_shapes(x.shape, y.shape)).astype(dtype, order="C")
