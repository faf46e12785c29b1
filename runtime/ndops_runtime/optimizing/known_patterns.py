"""Find a layer norm or an activation that is written as arithmetic, and use its op instead.

Exporters often write them so. For example, `x * sigmoid(x)` becomes `swish(x)`. The private
functions here each match one formula, and yield its parts.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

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
    scaled,
)


class KnownPatternReplacement(Pass):
    def rewrite(self, node: Node) -> Sequence[Variable] | None:
        found = recognized(node, self.__getitem__)
        for output in node.outputs[:1]:
            for x, low, high in _clips(output):
                found = catalogue.math.clip_by_value(self[x], low, high)
        return None if found is None else [found]


def recognized(node: Node, copy: Callable[[Variable], Variable] = lambda x: x) -> Variable | None:
    """Add one op that has the node's value and gradients, and return its output, or None.

    `copy` maps a value of the pattern to the value that the new op should read.
    """
    for output in node.outputs[:1]:
        for x, gain, bias, epsilon in _layer_norms(output):
            return catalogue.nn.layer_norm(copy(x), copy(gain), copy(bias), epsilon=epsilon)
        for x, curve in _gelu_forms(output):
            if _is_erf_curve(curve, x):
                return catalogue.nn.exact_gelu(copy(x))
            if _is_tanh_curve(curve, x):
                return catalogue.nn.precise_gelu(copy(x))
        for x, gate in operands(output, catalogue.ops.Multiply):
            if made_by(gate, catalogue.ops.Sigmoid).get("x") is x:
                return catalogue.nn.swish(copy(x))
    return None


def _clips(y: Variable) -> Iterator[tuple[Variable, float, float]]:
    """Match `minimum(maximum(x, low), high)`.

    A clip has another gradient at the bounds, so `recognized` leaves this pattern out.
    """
    for raised, ceiling in operands(y, catalogue.ops.Minimum):
        for x, floor in operands(raised, catalogue.ops.Maximum):
            low, high = number_of(floor), number_of(ceiling)
            if isinstance(x, Variable) and low is not None and high is not None and low <= high:
                yield x, low, high


def _layer_norms(y: Variable) -> Iterator[tuple[Variable, Variable, Variable, float]]:
    """Match `centred / sqrt(mean(centred ** 2) + epsilon) * gain + bias` along the last axis."""
    for product, bias in operands(y, catalogue.ops.Add):
        for scores, gain in operands(product, catalogue.ops.Multiply):
            for centred, spread in _divisions_by_root(scores):
                difference = made_by(centred, catalogue.ops.Subtract)
                x = difference.get("x")
                if not isinstance(x, Variable) or _averaged(difference["y"]) is not x:
                    continue
                if not all(fits_rows(vector, x) for vector in (gain, bias)):
                    continue
                for variance, addend in operands(spread, catalogue.ops.Add):
                    epsilon = number_of(addend) or 0
                    if 0 < epsilon < math.inf and _base_of_power(_averaged(variance), 2) is centred:
                        yield x, gain, bias, epsilon


def _divisions_by_root(value: object) -> Iterator[tuple[object, object]]:
    """Match `a / sqrt(b)` or `a * rsqrt(b)`, and yield `a` and `b`."""
    quotient = made_by(value, catalogue.ops.Divide)
    if root := made_by(quotient.get("y"), catalogue.ops.Sqrt):
        yield quotient["x"], root["x"]
    for other, factor in operands(value, catalogue.ops.Multiply):
        if root := made_by(factor, catalogue.ops.Rsqrt):
            yield other, root["x"]


def _averaged(value: object) -> object:
    """Return `x` if the value is `mean(x, axis=-1, keepdims=True)`, and else None."""
    mean = made_by(value, catalogue.ops.ReduceMean, "axis keepdims")
    return mean["x"] if is_along_rows(mean) and mean["keepdims"] else None


def _base_of_power(value: object, exponent: int) -> object:
    """Return `x` if the value is `x ** exponent`, for an exponent of 2 or 3, and else None."""
    power = made_by(value, catalogue.ops.Pow)
    if number_of(power.get("y")) == exponent:
        return power["x"]
    for x, rest in operands(value, catalogue.ops.Multiply):
        if x is (rest if exponent == 2 else _base_of_power(rest, 2)):
            return x
    return made_by(value, catalogue.ops.Square if exponent == 2 else catalogue.ops.Cube).get("x")


def _gelu_forms(y: Variable) -> Iterator[tuple[Variable, object]]:
    """Match GELU's `x * (1 + curve) / 2`, wherever the half stands, and yield `x` and `curve`."""
    product, outer = scaled(y)
    for first, second in operands(product, catalogue.ops.Multiply):
        for x, of_x in (scaled(first), (first, 1.0)):
            gate, of_gate = scaled(second)
            for curve, one in operands(gate, catalogue.ops.Add):
                if outer * of_x * of_gate == 0.5 and number_of(one) == 1:
                    yield x, curve


def _is_erf_curve(curve: object, x: Variable) -> bool:
    inner, factor = scaled(made_by(curve, catalogue.ops.Erf).get("x"))
    return inner is x and is_near(factor, math.sqrt(0.5), x)


def _is_tanh_curve(curve: object, x: Variable) -> bool:
    inner, factor = scaled(made_by(curve, catalogue.ops.Tanh).get("x"))
    for linear, term in operands(inner, catalogue.ops.Add):
        cube, weight = scaled(term)
        if linear is x and _base_of_power(cube, 3) is x and is_near(weight, 0.044715, x):
            return is_near(factor, math.sqrt(2 / math.pi), x)
    return False
