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


def maximum_of(xs: list[Variable]) -> Variable:
    return functools.reduce(catalogue.math.maximum, xs)


def minimum_of(xs: list[Variable]) -> Variable:
    return functools.reduce(catalogue.math.minimum, xs)


def cast(x: Variable, to: DType, saturate: bool) -> Variable:
    if x.dtype == to:
        return x
    if x.dtype.kind == "U" and to.kind != "U":
        is_whole = to.kind in "iu"
        x = catalogue.base.cast(x, to if is_whole else np.float64)
    elif is_narrow(x.dtype) or (is_narrow(to) and x.dtype.itemsize == 2):
        x = catalogue.base.cast(x, np.float32)  # NumPy does not cast between all of the narrow ones
    if saturate and to.name.startswith("float8"):
        most = limits_of(to)[1]
        x = catalogue.math.clip_by_value(x if tools.is_float(x) else x * 1.0, -most, most)
    return tools.tensor(x, to)
