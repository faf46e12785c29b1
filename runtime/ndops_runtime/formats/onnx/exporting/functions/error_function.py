"""erf and erfc with the precision of float64, from a table of their Taylor series."""

from __future__ import annotations

import functools
import math

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....values.types import Array
from ....conversion import tools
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


def expand_near(size: Variable, function: str) -> tuple[Variable, Variable]:
    """The function at the nearest of evenly spaced points, and what erf gains from there."""
    held = onnx.Where(size < _END, size, _END)
    number = catalogue.math.rint(held * _POINTS_PER_UNIT)
    point, row = number / _POINTS_PER_UNIT, tools.tensor(number, np.int64)
    offset, series = onnx.Where(size > _END, 0, size - point), 0
    for column in _coefficients()[::-1]:
        series = (series + catalogue.base.gather(column, row)) * offset
    count = _coefficients().shape[1]
    values = [getattr(math, function)(at / _POINTS_PER_UNIT) for at in range(count)]
    slope = catalogue.math.exp(-point * point) * (2 / math.sqrt(math.pi))
    return catalogue.base.gather(np.array(values), row), slope * series
