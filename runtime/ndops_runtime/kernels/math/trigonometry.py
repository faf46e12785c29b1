"""Circular and hyperbolic functions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.stock import stock
from ...values.types import Array

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable


def tanh(x: Array) -> Array:
    return np.tanh(x)


def tanh_out(out: Array, x: Array) -> None:
    np.tanh(x, out=out)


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


def _hypot(x: Variable, y: Variable) -> Variable:
    """`sqrt(x * x + y * y)` of two tensors of one shape, with no square to overflow."""
    return stock.math.reduce_norm2(stock.base.stack([x, y]), 0)


def atan_gradient(grad: Variable, x: Variable) -> Gradients:
    length = _hypot(x, stock.base.ones_like(x))
    return {"x": grad / length / length}


def atan2_gradient(grad: Variable, y: Variable, x: Variable, output: Variable) -> Gradients:
    zeros = stock.base.zeros_like(output)
    x, y = zeros + x, zeros + y
    length = _hypot(x, y)
    return {"y": grad * (x / length) / length, "x": -grad * (y / length) / length}


def asinh_gradient(grad: Variable, x: Variable) -> Gradients:
    return {"x": grad / _hypot(x, stock.base.ones_like(x))}
