"""Look at how a value is computed. Each function gives nothing where the form is another."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core import op as ops
from ..core.built_in import BuiltIn
from ..core.nodes import Node
from ..core.op import Op
from ..core.stock import stock
from ..core.variable import Variable, variables_in
from ..values import dtypes
from ..values.types import Array


def is_plain(node: Node) -> bool:
    """Whether it is a stock op itself, whose outputs rest on its inputs alone."""
    op, descriptor = node.op, node.call.descriptor
    if isinstance(op, BuiltIn) or descriptor.is_random or descriptor.has_effects:
        return False
    is_generated = type(op) is ops.generated_class(op) and not ops.overrides(op, "compute")
    return is_generated and type(node.call).custom_id is None


def is_plain_float(node: Node) -> bool:
    """Whether, besides, its tensors are all float32 or all float64, and its options are known."""
    if len(node.outputs) != 1 or not is_plain(node):
        return False
    dtype, arguments = node.outputs[0].dtype, ops.arguments_of(node.call)
    return dtype in (dtypes.FLOAT32, dtypes.FLOAT64) and all(
        parameter.kind == "tensor" and variable.dtype == dtype
        for parameter in node.call.descriptor.parameters
        for variable in variables_in({parameter.name: arguments[parameter.name]})
    )


def constant_of(value: object) -> Array | None:
    """The array, if an argument is a constant."""
    return value.spec.value if isinstance(value, Variable) and value.kind == "constant" else None


def number_of(value: object) -> float | None:
    """The number, if an argument is one, or a constant with no axes."""
    held = constant_of(value) if isinstance(value, Variable) else value
    is_number = isinstance(held, (int, float, np.generic, np.ndarray)) and np.ndim(held) == 0
    return float(held) if is_number else None  # type: ignore[arg-type]


def is_near(value: object, number: float) -> bool:
    """Whether an argument is that number, as far as float32 can tell."""
    return math.isclose(number_of(value) or 0, number, rel_tol=3e-7)


def made_by(value: object, cls: type[Op]) -> dict[str, Any]:
    """The arguments, if a value is the result of this op on floats."""
    node = value.node if isinstance(value, Variable) else None
    is_match = node is not None and type(node.call) is cls and is_plain_float(node)
    return dict(ops.arguments_of(node.call)) if node is not None and is_match else {}


def operands(value: object, cls: type[Op]) -> Iterator[tuple[Any, Any]]:
    """Those of a commutative op, in either order."""
    if found := made_by(value, cls):
        yield found["x"], found["y"]
        yield found["y"], found["x"]


def scaled(value: object) -> tuple[Any, float]:
    """The value as another times a number, which is 1 if it is no such product."""
    for other, factor in operands(value, stock.ops.Multiply):
        if number := number_of(factor):
            return other, number
    quotient = made_by(value, stock.ops.Divide)
    if number := number_of(quotient.get("y")):
        return quotient["x"], 1 / number
    return value, 1.0


def is_last_axis(axis: object, x: object) -> bool:
    last = x.ndim - 1 if isinstance(x, Variable) and x.ndim else -1
    return axis in (-1, (-1,), last, (last,))


def fits_rows(vector: object, x: object) -> bool:
    """Whether it is known to have one element for each in a row of `x`, and to have some."""
    width = isinstance(x, Variable) and x.shape and x.shape[-1]
    return bool(width) and isinstance(vector, Variable) and vector.shape == (width,)


def options_of(value: Variable) -> dict[str, Any]:
    """Those of the op that `made_by` has found, as its kernel gets them."""
    assert value.node is not None
    call = value.node.call
    return {
        parameter.name: parameter.plain(ops.arguments_of(call)[parameter.name])
        for parameter in call.descriptor.parameters
        if parameter.kind != "tensor"
    }
