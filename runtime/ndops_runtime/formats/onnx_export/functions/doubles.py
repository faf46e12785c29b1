"""The error function to the digits of float64, from its Taylor series at evenly spaced points."""

from __future__ import annotations

import functools
import math

import numpy as np

from ....core.stock import stock
from ....core.variable import Variable
from ....values.types import Array
from ...importing import tools
from . import onnx

_POINTS_PER_UNIT = 16
_END = 28
"""From here on, erfc underflows."""
_TERMS = 14


@functools.cache
def _coefficients() -> Array:
    """For each power from 1, and each point: the series of erf, over erf's slope at the point."""
    points = np.arange(_END * _POINTS_PER_UNIT + 1) / _POINTS_PER_UNIT
    hermite = np.polynomial.hermite.hermvander(points, _TERMS - 1).T
    factors = [(-1) ** order / math.factorial(order + 1) for order in range(_TERMS)]
    return np.asarray(hermite * np.array(factors)[:, None])


def _near(size: Variable, function: str) -> tuple[Variable, Variable]:
    """The function at the point nearest to `size`, and what erf gains from there to `size`."""
    held = onnx.Where(size < _END, size, _END)
    number = stock.math.rint(held * _POINTS_PER_UNIT)
    point, row = number / _POINTS_PER_UNIT, tools.tensor(number, np.int64)
    offset, series = onnx.Where(size > _END, 0, size - point), 0
    for column in _coefficients()[::-1]:
        series = (series + stock.base.gather(column, row)) * offset
    count = _coefficients().shape[1]
    values = [getattr(math, function)(at / _POINTS_PER_UNIT) for at in range(count)]
    slope = stock.math.exp(-point * point) * (2 / math.sqrt(math.pi))
    return stock.base.gather(np.array(values), row), slope * series


def erf(x: Variable) -> Variable:
    value, gain = _near(abs(x), "erf")
    return stock.math.sign(x) * (value + gain)


def erfc(x: Variable) -> Variable:
    value, gain = _near(abs(x), "erfc")
    return tools.tensor(onnx.Where(x < 0, 2 - (value - gain), value - gain))
