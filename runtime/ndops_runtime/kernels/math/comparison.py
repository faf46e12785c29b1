"""Comparisons, element by element."""

import numpy as np

from ...values.types import Array


def equals(x: Array, y: Array) -> Array:
    return np.equal(x, y)


def not_equals(x: Array, y: Array) -> Array:
    return np.not_equal(x, y)


def less(x: Array, y: Array) -> Array:
    return np.less(x, y)


def less_equal(x: Array, y: Array) -> Array:
    return np.less_equal(x, y)


def greater(x: Array, y: Array) -> Array:
    return np.greater(x, y)


def greater_equal(x: Array, y: Array) -> Array:
    return np.greater_equal(x, y)


def maximum(x: Array, y: Array) -> Array:
    return np.maximum(x, y)


def minimum(x: Array, y: Array) -> Array:
    return np.minimum(x, y)
