"""Look at how a value is computed. Each function gives nothing where the form is another."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..ir.variable import Variable
from ..ops.catalogue import catalogue
from ..ops.op import Op
from ..values.types import Array
from .arguments import normal_arguments


def constant_of(value: object) -> Array | None:
    """The array, if an argument is a constant."""
    return value.spec.value if isinstance(value, Variable) and value.kind == "constant" else None


def number_of(value: object) -> float | None:
    """The number, if an argument is one, or a constant with no axes."""
    held = constant_of(value) if isinstance(value, Variable) else value
    is_number = isinstance(held, (int, float, np.generic, np.ndarray)) and np.ndim(held) == 0
    return float(held) if is_number else None  # type: ignore[arg-type]


def is_near(value: float, number: float, x: Variable) -> bool:
    """Whether a factor is that number, as far as the dtype of `x` can tell."""
    return math.isclose(value, number, rel_tol=2.5 * float(np.finfo(x.dtype).eps))


def made_by(value: object, cls: type[Op], reads: str = "") -> dict[str, Any]:
    """The `normal_arguments`, if a value is the one result of this op."""
    node = value.node if isinstance(value, Variable) else None
    if node is None or type(node.call) is not cls or len(node.outputs) != 1:
        return {}
    return normal_arguments(node, reads)


def operands(value: object, cls: type[Op]) -> Iterator[tuple[Any, Any]]:
    """Those of a commutative op, in either order."""
    if found := made_by(value, cls):
        yield found["x"], found["y"]
        yield found["y"], found["x"]


def scaled(value: object) -> tuple[Any, float]:
    """The value as another times a number, which is 1 if it is no such product."""
    for other, factor in operands(value, catalogue.ops.Multiply):
        if number := number_of(factor):
            return other, number
    quotient = made_by(value, catalogue.ops.Divide)
    if number := number_of(quotient.get("y")):
        return quotient["x"], 1 / number
    return value, 1.0


def is_along_rows(found: Mapping[str, Any]) -> bool:
    """Whether `made_by` has found an op that works along the last axis alone."""
    return bool(found and found["x"].ndim) and found["axis"] == (found["x"].ndim - 1,)


def fits_rows(vector: object, x: object) -> bool:
    """Whether it is known to have one element for each in a row of `x`, and to have some."""
    width = isinstance(x, Variable) and x.shape and x.shape[-1]
    return bool(width) and isinstance(vector, Variable) and vector.shape == (width,)
