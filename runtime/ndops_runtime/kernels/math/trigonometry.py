"""Circular and hyperbolic functions."""

from __future__ import annotations

import numpy as np

from ...values.types import Array


def tanh(x: Array) -> Array:
    return np.tanh(x)


def sin(x: Array) -> Array:
    return np.sin(x)


def cos(x: Array) -> Array:
    return np.cos(x)


def tan(x: Array) -> Array:
    return np.tan(x)


def asin(x: Array) -> Array:
    return np.arcsin(x)


def acos(x: Array) -> Array:
    return np.arccos(x)


def atan(x: Array) -> Array:
    return np.arctan(x)


def atan2(y: Array, x: Array) -> Array:
    return np.arctan2(y, x)


def sinh(x: Array) -> Array:
    return np.sinh(x)


def cosh(x: Array) -> Array:
    return np.cosh(x)


def asinh(x: Array) -> Array:
    return np.arcsinh(x)


def acosh(x: Array) -> Array:
    return np.arccosh(x)


def atanh(x: Array) -> Array:
    return np.arctanh(x)
