"""Arithmetic, element by element."""

import numpy as np

from ...values.types import Array
from ..precision import booleans_as_integers


def add(x: Array, y: Array) -> Array:
    return np.add(x, y)


def subtract(x: Array, y: Array) -> Array:
    return np.not_equal(x, y) if x.dtype.kind == "b" else np.subtract(x, y)


def multiply(x: Array, y: Array) -> Array:
    return np.multiply(x, y)


def _check_divisor(x: Array, y: Array) -> None:
    if y.dtype.kind in "iu" and x.size and not y.all():
        raise ZeroDivisionError("the divisor holds an integer zero")


def divide(x: Array, y: Array) -> Array:
    if x.dtype.kind not in "iu":
        return np.divide(x, y)
    _check_divisor(x, y)
    with np.errstate(over="ignore"):  # the lowest integer over -1 wraps round, as in C
        return np.floor_divide(np.subtract(x, np.fmod(x, y)), y)


def pow(x: Array, y: Array) -> Array:
    if x.dtype.kind != "i" or y.min(initial=0) >= 0:
        return np.power(x, y)
    if ((x == 0) & (y < 0)).any():
        raise ZeroDivisionError("an integer zero has no negative power")
    powers = np.power(x, np.where(y < 0, y & 1, y))
    return np.where((y < 0) & (np.abs(x) != 1), 0, powers)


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
    return np.remainder(x, y)


@booleans_as_integers
def fmod(x: Array, y: Array) -> Array:
    _check_divisor(x, y)
    return np.fmod(x, y)


def divide_no_nan(x: Array, y: Array) -> Array:
    is_zero = y == 0
    quotients = divide(x, np.where(is_zero, np.ones((), y.dtype), y))
    return np.where(is_zero, np.zeros((), y.dtype), quotients)


@booleans_as_integers
def squared_difference(x: Array, y: Array) -> Array:
    return np.square(np.subtract(x, y))
