"""Arithmetic, element by element."""

import contextlib
from collections.abc import Callable

import numpy as np

from ...values.types import Array
from ..numerics.bit_selection import fast_where, with_sign_of
from ..numerics.blocks import MANY, row_blocks
from ..numerics.precision import booleans_as_integers, in_float32

_MANY_POWERS = 64
_LARGEST_QUOTIENT = 2**29  # whose product with a float32 is exact in float64


def subtract(x: Array, y: Array) -> Array:
    return np.not_equal(x, y) if x.dtype.kind == "b" else np.subtract(x, y)


def _check_divisor(x: Array, y: Array) -> None:
    if y.dtype.kind in "iu" and x.size and not y.all():
        raise ZeroDivisionError("the divisor holds an integer zero")


def divide(x: Array, y: Array) -> Array:
    if x.dtype.kind not in "iu":
        return np.divide(x, y)
    _check_divisor(x, y)
    with np.errstate(over="ignore"):  # the lowest integer over -1 wraps round, as in C
        return np.floor_divide(np.subtract(x, np.fmod(x, y)), y)


def pow(x: Array, y: Array, out: Array | None = None) -> Array:
    # NumPy's power of 0.5 is a root in float32 and not in float16, which shows at -inf.
    if x.size >= _MANY_POWERS and x.dtype.kind == "f" and (x.itemsize > 2 or 0.5 not in y):
        return _float_power(x, y, out)
    if x.dtype.kind != "i" or y.min(initial=0) >= 0:
        return np.power(x, y) if out is None else np.power(x, y, out=out)
    if ((x == 0) & (y < 0)).any():
        raise ZeroDivisionError("an integer zero has no negative power")
    powers = np.power(x, np.where(y < 0, y & 1, y))
    return np.where((y < 0) & (np.abs(x) != 1), 0, powers)


@in_float32
def _float_power(x: Array, y: Array, out: Array | None) -> Array:
    """`np.power` takes a hundred times as long as a product for each base that is not positive."""
    exponent = y.item() if y.size == 1 and y.ndim <= x.ndim else None
    if exponent == 2:
        return np.square(x, out=out)
    if exponent == -1:
        return np.divide(1, x, out=out)
    if exponent in (3, 4):
        squares = np.square(x)
        return np.multiply(squares, x if exponent == 3 else squares, out=out)
    if exponent in (-2, -3):
        with contextlib.suppress(FloatingPointError):  # the inverse may still be in range
            with np.errstate(over="raise", under="raise"):
                powers = _float_power(x, -y, None)
            return np.asarray(np.divide(1, powers, out=powers if out is None else out))
    if exponent == -0.5 and x.min() > 0:
        roots = np.sqrt(x, out=out)
        return np.divide(1, roots, out=roots)
    if x.size < MANY or exponent in (0, 0.5, 1) or not x.min() < 0 or (y != np.rint(y)).any():
        return np.power(x, y, out=out)
    powers, halves = np.power(np.abs(x), y), y / 2
    signed = with_sign_of(powers, np.broadcast_to(x, powers.shape))
    return fast_where(halves != np.rint(halves), signed, powers, powers if out is None else out)


@booleans_as_integers
def neg(x: Array) -> Array:
    return np.negative(x)


def magnitude(x: Array) -> Array:
    """`|x|`. Integers become unsigned, since the lowest has no opposite in its own type."""
    return np.asarray(np.abs(x)).view(f"u{x.itemsize}") if x.dtype.kind == "i" else np.abs(x)


def abs(x: Array) -> Array:
    sizes = np.abs(x)
    if x.dtype.kind == "i" and sizes.min(initial=0) < 0:
        raise OverflowError(f"the absolute value of {x.min()} is out of bounds for {x.dtype}")
    return sizes


def floordiv(x: Array, y: Array) -> Array:
    if x.dtype.kind not in "iu":
        return np.floor(np.divide(x, y))
    _check_divisor(x, y)
    with np.errstate(over="ignore"):
        return np.floor_divide(x, y)


def floormod(x: Array, y: Array) -> Array:
    _check_divisor(x, y)
    if x.size >= MANY:
        if x.dtype.kind in "iu" and y.size == 1:  # only division has a vector loop
            return np.asarray(x - floordiv(x, y) * y)
        if (found := _remainders(x, y, np.floor, y)) is not None:
            return found
    return np.remainder(x, y)


@booleans_as_integers
def fmod(x: Array, y: Array) -> Array:
    _check_divisor(x, y)
    if x.size >= MANY and (found := _remainders(x, y, np.trunc, x)) is not None:
        return found
    return np.fmod(x, y)


@np.errstate(all="ignore")
def _remainders(x: Array, y: Array, whole: Callable[..., Array], signs: Array) -> Array | None:
    """Compute float32 remainders in float64, or return None if that would not be exact.

    This is faster than NumPy's own loop, which takes one element at a time.
    """
    if x.dtype != np.float32:
        return None
    x, y, signs = np.broadcast_arrays(x, y, signs)
    result = np.empty(x.shape, x.dtype)
    for block in row_blocks(x, size=2**14):
        dividends, divisors = x[block].astype(np.float64), y[block].astype(np.float64)
        multiples = whole(dividends / divisors)
        if not np.vdot(multiples, multiples) < _LARGEST_QUOTIENT**2:
            return None
        multiples *= divisors
        dividends -= multiples
        result[block] = with_sign_of(np.abs(dividends.astype(x.dtype)), signs[block])
    return None if np.isnan(result).any() else result


def divide_no_nan(x: Array, y: Array) -> Array:
    is_zero = y == 0
    quotients = divide(x, fast_where(is_zero, np.ones((), y.dtype), y))
    return fast_where(is_zero, np.zeros((), y.dtype), quotients)


@booleans_as_integers
def squared_difference(x: Array, y: Array) -> Array:
    return np.square(np.subtract(x, y))
