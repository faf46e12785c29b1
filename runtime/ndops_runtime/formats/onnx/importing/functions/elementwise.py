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


def largest(xs: list[Variable]) -> Variable:
    return functools.reduce(catalogue.math.maximum, xs)


def smallest(xs: list[Variable]) -> Variable:
    return functools.reduce(catalogue.math.minimum, xs)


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
