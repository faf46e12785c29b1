"""Find a layer norm or an activation that is written as arithmetic, and use its op instead.

Exporters often write them so. For example, `x * sigmoid(x)` becomes `swish(x)`.

A pattern is a Python expression. `+` and `*` match their operands in either order, and a call
matches the op of that class. A name matches any value, but the same one wherever it stands.
`a * 0.5` also matches `a / 2`, and needs the number only to the precision of the dtype.
"""

from __future__ import annotations

import ast
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..ir.nodes import Node
from ..ir.variable import Variable
from ..ops.catalogue import catalogue
from .passes import Pass
from .pattern_matching import (
    fits_rows,
    is_along_rows,
    is_near,
    made_by,
    number_of,
    operands,
    split_factor,
)

_SPELLINGS = {
    "layer_norm": ["scores * gain + bias"],
    "scores": ["centred / Sqrt(spread)", "centred * Rsqrt(spread)"],
    "centred": ["x - row_mean(x)"],
    "spread": ["row_mean(squares) + epsilon"],
    "squares": ["centred ** 2", "centred * centred", "Square(centred)"],
    "gelu": ["x * gate * 0.5", "x * 0.5 * gate", "x * (gate * 0.5)"],
    "gate": ["1 + exact_curve", f"1 + Tanh((x + cubes * 0.044715) * {math.sqrt(2 / math.pi)})"],
    "exact_curve": [f"Erf(x * {math.sqrt(0.5)})"],
    "cubes": ["x ** 3", "x * x * x", "x ** 2 * x", "Square(x) * x", "Cube(x)"],
    "swish": ["x * Sigmoid(x)"],
    "clip": ["Minimum(Maximum(x, low), high)"],
}
"""Each of these names matches only a value that is computed in one of these ways."""
_OPERATORS = {
    ast.Add: "Add",
    ast.Sub: "Subtract",
    ast.Mult: "Multiply",
    ast.Div: "Divide",
    ast.Pow: "Pow",
}
_Parts = dict[str, Any]
"""The value that each name has matched."""


class KnownPatternReplacement(Pass):
    def rewrite(self, node: Node) -> Sequence[Variable] | None:
        # A clip has another gradient at the bounds, so `as_one_op` leaves this pattern out.
        for parts in _matches(ast.Name("clip"), node.outputs[0], {}):
            low, high = number_of(parts["low"]), number_of(parts["high"])
            if low is not None and high is not None and low <= high:
                return [catalogue.math.clip_by_value(self[parts["x"]], low, high)]
        found = as_one_op(node, self.__getitem__)
        return None if found is None else [found]


def as_one_op(node: Node, copy: Callable[[Variable], Variable] = lambda x: x) -> Variable | None:
    """Add one op that has the node's value and gradients, and return its output, or None.

    `copy` maps a value of the pattern to the value that the new op should read.
    """
    for parts in _matches(ast.Name("layer_norm"), node.outputs[0], {}):
        x, gain, bias = parts["x"], parts["gain"], parts["bias"]
        epsilon = number_of(parts["epsilon"]) or 0
        if fits_rows(gain, x) and fits_rows(bias, x) and 0 < epsilon < math.inf:
            return catalogue.nn.layer_norm(copy(x), copy(gain), copy(bias), epsilon=epsilon)
    for parts in _matches(ast.Name("gelu"), node.outputs[0], {}):
        gelu = catalogue.nn.exact_gelu if "exact_curve" in parts else catalogue.nn.precise_gelu
        return gelu(copy(parts["x"]))
    for parts in _matches(ast.Name("swish"), node.outputs[0], {}):
        return catalogue.nn.swish(copy(parts["x"]))
    return None


@functools.cache
def _parse(pattern: str) -> ast.expr:
    return ast.parse(pattern, mode="eval").body


def _matches(pattern: ast.expr, value: Any, parts: _Parts) -> Iterator[_Parts]:
    """Each way in which the value fits the pattern, given the parts that have matched so far."""
    match pattern:
        case ast.Name(name) if name in parts:
            yield from [parts] if parts[name] is value else []
        case ast.Name(name) if name in _SPELLINGS:
            for spelling in _SPELLINGS[name]:
                yield from _matches(_parse(spelling), value, parts | {name: value})
        case ast.Name(name):
            yield parts | {name: value}
        case ast.Constant(number) if number_of(value) == number:
            yield parts
        case ast.BinOp(left, ast.Mult(), ast.Constant(float(number))):
            inner, factor = split_factor(value)
            if inner is not value and is_near(factor, number, value):
                yield from _matches(left, inner, parts)
        case ast.BinOp(left, operator, right):
            yield from _matches_of_pair(_OPERATORS[type(operator)], left, right, value, parts)
        case ast.Call(ast.Name(name), [left, right]):
            yield from _matches_of_pair(name, left, right, value, parts)
        case ast.Call(ast.Name("row_mean"), [operand]):
            mean = made_by(value, catalogue.ops.ReduceMean, "axis keepdims")
            if is_along_rows(mean) and mean["keepdims"]:
                yield from _matches(operand, mean["x"], parts)
        case ast.Call(ast.Name(name), [operand]):
            if found := made_by(value, getattr(catalogue.ops, name)):
                yield from _matches(operand, found["x"], parts)


def _matches_of_pair(
    name: str, left: ast.expr, right: ast.expr, value: Any, parts: _Parts
) -> Iterator[_Parts]:
    is_ordered = name in ("Subtract", "Divide", "Pow")
    pairs = list(operands(value, getattr(catalogue.ops, name)))
    for x, y in pairs[:1] if is_ordered else pairs:
        for matched in _matches(left, x, parts):
            yield from _matches(right, y, matched)
