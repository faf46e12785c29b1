"""Tests of how a value is computed, from which the passes build their patterns.

A test that does not match gives None, an empty dict or no items, so tests can be chained.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..ir.variable import Variable
from ..ops.catalogue import catalogue
from ..ops.op import Op
from ..values.types import Array
from .rewritable_nodes import normal_arguments


def constant_of(value: object) -> Array | None:
    """Return the argument's array if it is a constant, and else None."""
    return value.spec.value if isinstance(value, Variable) and value.kind == "constant" else None


def number_of(value: object) -> float | None:
    """Return the argument as a float if it is a number or a scalar constant, and else None."""
    held = constant_of(value) if isinstance(value, Variable) else value
    is_number = isinstance(held, (int, float, np.generic, np.ndarray)) and np.ndim(held) == 0
    return float(held) if is_number else None  # type: ignore[arg-type]


def is_near(value: float, number: float, x: Variable) -> bool:
    """Whether `value` equals `number`, to the precision of the dtype of `x`."""
    return math.isclose(value, number, rel_tol=2.5 * float(np.finfo(x.dtype).eps))


def made_by(value: object, cls: type[Op], reads: str = "") -> dict[str, Any]:
    """If the value is the only output of a `cls` op, return that op's `normal_arguments`."""
    node = value.node if isinstance(value, Variable) else None
    if node is None or type(node.call) is not cls or len(node.outputs) != 1:
        return {}
    return normal_arguments(node, reads)


def operands(value: object, cls: type[Op]) -> Iterator[tuple[Any, Any]]:
    """If an op `cls` computes the value, yield its operands as they are, and then swapped."""
    if found := made_by(value, cls):
        yield found["x"], found["y"]
        yield found["y"], found["x"]


def split_factor(value: object) -> tuple[Any, float]:
    """Split the value into a tensor and a number: `x / 4` gives `(x, 0.25)`, and `x` `(x, 1)`."""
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
    """Whether `vector` is known to be as long as the last axis of `x`, which is not empty."""
    width = isinstance(x, Variable) and x.shape and x.shape[-1]
    return bool(width) and isinstance(vector, Variable) and vector.shape == (width,)
