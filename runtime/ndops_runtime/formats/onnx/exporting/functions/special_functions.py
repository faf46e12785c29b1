"""Special functions with the precision of float64, computed from their series."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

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
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)
"""The numbers of even index from 2, for Stirling's series."""
_SHIFT = 10
"""From here on, that series has all the digits."""


@functools.cache
def _coefficients() -> Array:
    """For each power from 1, and each point: the series of erf, over erf's slope at the point."""
    points = np.arange(_END * _POINTS_PER_UNIT + 1) / _POINTS_PER_UNIT
    hermite = np.polynomial.hermite.hermvander(points, _TERMS - 1).T
    factors = [(-1) ** order / math.factorial(order + 1) for order in range(_TERMS)]
    return np.asarray(hermite * np.array(factors)[:, None])


def _near(size: Variable, function: str) -> tuple[Variable, Variable]:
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


def erf(x: Variable) -> Variable:
    value, gain = _near(abs(x), "erf")
    return catalogue.math.sign(x) * (value + gain)


def erfc(x: Variable) -> Variable:
    value, gain = _near(abs(x), "erfc")
    return tools.tensor(onnx.Where(x < 0, 2 - (value - gain), value - gain))


def _shifted(x: Variable) -> tuple[Variable, list[Variable]]:
    """`x` or else `1 - x`, raised by whole steps to where the series holds; and those steps."""
    positive = onnx.Where(x > 0, x, 1 - x)
    return positive + _SHIFT, [positive + step for step in range(_SHIFT)]


def _series(z: Variable, coefficients: Sequence[float]) -> Any:
    """In the powers of `1 / z**2`, from the first."""
    total: Any = 0
    for coefficient in reversed(coefficients):
        total = (total + coefficient) / (z * z)
    return total


def lgamma(x: Variable) -> Any:
    log, (z, steps) = catalogue.math.log, _shifted(x)
    terms = [number / (2 * at * (2 * at - 1)) for at, number in enumerate(_BERNOULLI, 1)]
    value = (z - 0.5) * log(z) - z + math.log(2 * math.pi) / 2 + z * _series(z, terms)
    value -= catalogue.math.merge_add(list(map(log, steps)))
    sine = abs(catalogue.math.sin(math.pi * (x - catalogue.math.rint(x))))
    finite = onnx.Where(x > 0, value, math.log(math.pi) - log(sine) - value)
    return onnx.Where(catalogue.math.isinf(x), x, finite)


def digamma(x: Variable) -> Any:
    z, steps = _shifted(x)
    terms = [number / (2 * at) for at, number in enumerate(_BERNOULLI, 1)]
    value = catalogue.math.log(z) - 0.5 / z - _series(z, terms)
    value -= catalogue.math.merge_add([1 / step for step in steps])
    mirrored = value - math.pi / catalogue.math.tan(math.pi * (x - catalogue.math.rint(x)))
    is_pole = (x <= 0) & catalogue.math.equals(x, catalogue.math.rint(x))
    return onnx.Where(x > 0, value, onnx.Where(is_pole, np.inf, mirrored))
