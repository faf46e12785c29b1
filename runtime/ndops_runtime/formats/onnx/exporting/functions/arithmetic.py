"""Bounds for integers, and the products that take a loop in ONNX."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from .....ir import control_flow
from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....values.types import DType
from ....conversion import tools
from . import onnx


def whole_bound(bound: Any, rounding: Literal["ceil", "floor"], dtype: DType) -> Any:
    """The bound as an integer of that dtype, or else the nearest that the dtype has."""
    bound, limits = tools.scalar(bound), np.iinfo(dtype)
    if not isinstance(bound, Variable):
        return getattr(math, rounding)(min(max(bound, limits.min), limits.max))
    rounded = tools.tensor(getattr(catalogue.math, rounding)(bound), dtype)
    inside = onnx.Where(bound >= limits.max, limits.max, rounded)
    return onnx.Where(bound <= limits.min, limits.min, inside)


def whole_power(x: Variable, y: Variable) -> Any:
    """By repeated squaring, since ONNX's Pow passes integers through a double."""

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        power, square, left = variables
        grown = onnx.Where(left % 2 > 0, power * square, power)
        return [
            catalogue.math.any(left > 0),
            grown,
            square * square,
            catalogue.math.divide(left, 2),
        ]

    counts = onnx.Where(y < 0, y % 2, y)
    start = catalogue.base.ones_like(x * y)
    powers = control_flow.loose_loop(tools.program(), [start, x, counts], trip).outputs[0]
    return onnx.Where((y < 0) & catalogue.math.not_equals(abs(x), 1), 0, powers)


def running_product(factors: Variable, exclusive: bool) -> Variable:
    """Along the last axis. Each trip doubles the number of factors that an element holds."""
    steps = catalogue.base.range(catalogue.base.size_at(factors, -1))

    def earlier(values: Variable, by: Variable | int) -> Variable:
        taken = catalogue.base.gather(values, catalogue.math.maximum(steps - by, 0), -1)
        return tools.tensor(onnx.Where(steps >= by, taken, 1))

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        products, reach = variables
        return [reach < catalogue.base.size(steps), products * earlier(products, reach), reach * 2]

    initial = [earlier(factors, 1) if exclusive else factors, tools.tensor(1, np.int64)]
    return control_flow.loose_loop(tools.program(), initial, trip).outputs[0]
