"""Comparisons and logic between a tensor and one number."""

import numpy as np

from ...values.types import Array, Scalar
from .elements import are_near, comparable


def equals_scalar(x: Array, scalar: Scalar) -> Array:
    return np.equal(x, comparable(x, scalar))


def not_equals_scalar(x: Array, scalar: Scalar) -> Array:
    return np.not_equal(x, comparable(x, scalar))


def greater_scalar(x: Array, scalar: Scalar) -> Array:
    return np.greater(x, comparable(x, scalar))


def greater_equal_scalar(x: Array, scalar: Scalar) -> Array:
    return np.greater_equal(x, comparable(x, scalar))


def less_scalar(x: Array, scalar: Scalar) -> Array:
    return np.less(x, comparable(x, scalar))


def less_equal_scalar(x: Array, scalar: Scalar) -> Array:
    return np.less_equal(x, comparable(x, scalar))


def eps_scalar(x: Array, scalar: Scalar) -> Array:
    return are_near(x, comparable(x, scalar))


def and_scalar(x: Array, scalar: Scalar) -> Array:
    return np.logical_and(x, bool(scalar))


def or_scalar(x: Array, scalar: Scalar) -> Array:
    return np.logical_or(x, bool(scalar))


def xor_scalar(x: Array, scalar: Scalar) -> Array:
    return np.logical_xor(x, bool(scalar))
