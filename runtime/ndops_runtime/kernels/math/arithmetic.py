"""Arithmetic, element by element."""

import numpy as np

from ...types import Array


def add(x: Array, y: Array) -> Array:
    return np.add(x, y)


def subtract(x: Array, y: Array) -> Array:
    return np.not_equal(x, y) if x.dtype.kind == "b" else np.subtract(x, y)


def multiply(x: Array, y: Array) -> Array:
    return np.multiply(x, y)


def divide(x: Array, y: Array) -> Array:
    if x.dtype.kind not in "iu":
        return np.divide(x, y)
    if x.size and not y.all():
        raise ZeroDivisionError("y holds an integer zero")
    with np.errstate(over="ignore"):  # the lowest integer over -1 wraps round, as in C
        return np.floor_divide(np.subtract(x, np.fmod(x, y)), y)


def pow(x: Array, y: Array) -> Array:
    if x.dtype.kind != "i" or y.min(initial=0) >= 0:
        return np.power(x, y)
    if ((x == 0) & (y < 0)).any():
        raise ZeroDivisionError("an integer zero has no negative power")
    powers = np.power(x, np.where(y < 0, y & 1, y))
    return np.where((y < 0) & (np.abs(x) != 1), 0, powers)


def neg(x: Array) -> Array:
    return np.negative(x)


def abs(x: Array) -> Array:
    return np.abs(x)
