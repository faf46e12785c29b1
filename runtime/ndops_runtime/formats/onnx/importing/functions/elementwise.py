"""Casts, and functions of any number of tensors."""

from __future__ import annotations

import functools

import numpy as np

from .....ir.variable import Variable
from .....kernels.nn.linear_quantization import limits_of
from .....ops.catalogue import catalogue
from .....values.dtypes import is_narrow
from .....values.types import DType
from ....conversion import tools

_EXACT_IN_ANY_FLOAT = 256


def largest(xs: list[Variable]) -> Variable:
    return functools.reduce(catalogue.math.maximum, xs)


def smallest(xs: list[Variable]) -> Variable:
    return functools.reduce(catalogue.math.minimum, xs)


def power(X: Variable, Y: Variable) -> Variable:
    """The result has the dtype of `X`, whatever that of `Y`."""
    math, exponent = catalogue.math, tools.literal(Y)
    if exponent in (2, 3):
        return math.square(X) if exponent == 2 else math.cube(X)
    if not tools.is_float(X):
        is_whole = not tools.is_float(Y)
        base, times = (X, tools.tensor(Y, X.dtype)) if is_whole else (X.astype(np.float64), Y)
        return tools.tensor(math.pow(base, times), X.dtype)
    if tools.is_float(Y) or (exponent is not None and abs(exponent) <= _EXACT_IN_ANY_FLOAT):
        return tools.tensor(math.pow(X, Y), X.dtype)
    # As a float, a large odd exponent turns even.
    powers = math.pow(tools.tensor(X, np.float64), Y)
    is_negative = (X < 0) & math.equals(Y % 2, 1)
    return tools.tensor(catalogue.base.select(is_negative, -math.abs(powers), powers), X.dtype)


def cast(x: Variable, to: DType, saturate: bool, round_mode: str) -> Variable:
    if x.dtype == to:
        return x
    if x.dtype.kind == "U" and to.kind != "U":
        is_whole = to.kind in "iu"
        x = catalogue.base.cast(x, to if is_whole else np.float64)
    elif is_narrow(x.dtype) or (is_narrow(to) and x.dtype.itemsize == 2):
        x = catalogue.base.cast(x, np.float32)  # NumPy does not cast between all of the narrow ones
    if to.name == "float8_e8m0fnu":
        return _power_of_two(tools.tensor(x, np.float64), to, saturate, round_mode)
    if saturate and to.name.startswith("float8"):
        most = limits_of(to)[1]
        x = catalogue.math.clip_by_value(x if tools.is_float(x) else x * 1.0, -most, most)
    return tools.tensor(x, to)


def _power_of_two(x: Variable, to: DType, saturate: bool, round_mode: str) -> Variable:
    math, select = catalogue.math, catalogue.base.select
    least, most = limits_of(to)
    inside = math.clip_by_value(math.abs(x), least, most)
    near: Variable = 2.0 ** math.rint(math.log(inside) / np.log(2))
    below = select(near > inside, near / 2, near)
    if round_mode != "down":
        below = select(
            inside > below if round_mode == "up" else inside >= 1.5 * below, below * 2, below
        )
    if not saturate:
        below = select(math.equals(inside, math.abs(x)), below, np.nan)
    return catalogue.base.cast(below, to)
