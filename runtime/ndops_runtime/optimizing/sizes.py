"""Shorten the chains of gathers, reshapes and concats in which exporters assemble a shape.

Such ops only move elements. So each element of the result is a known number, or one element of a
tensor further up, and a single node can pick them all.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import calls
from ..core import op as ops
from ..core.built_in import BuiltIn, declared
from ..core.nodes import Node
from ..core.stock import stock
from ..core.variable import Variable, mapped, variables_in
from ..errors import OpError
from ..kernels.base.rearranging import reshape
from ..signature.known_values import MOST_ELEMENTS
from ..values.specs import TensorSpec
from ..values.types import Array
from .arguments import is_plain
from .matching import constant_of
from .passes import Draft, Fused, Pass

Element = tuple[int, None] | tuple[Variable, int]
"""A number, or a tensor and a flat position in it."""


class Picked(Fused):
    """Each source is a number, or a tensor of which one flat position is read."""

    __slots__ = ()
    descriptor = declared("picked", "sources positions spec")

    def compute(self, sources: Sequence[Any], positions: Sequence[int | None], spec: Any) -> Array:
        pairs = zip(sources, positions, strict=True)
        numbers = [source if at is None else source.item(at) for source, at in pairs]
        return np.array(numbers, spec.dtype).reshape(spec.shape)


class Regrouped(BuiltIn):
    """A reshape whose sizes are numbers, or else None for those of the tensor's own `axes`."""

    __slots__ = ()
    descriptor = declared("regrouped", "x sizes axes")
    is_stored = False

    def compute(self, x: Array, sizes: Sequence[int | None], axes: Sequence[Any]) -> Array:
        own, pairs = x.shape, zip(sizes, axes, strict=True)
        return reshape(x, tuple([own[axis] if size is None else size for size, axis in pairs]))


class Picking(Pass):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._elements: dict[Variable, list[Element]] = {}

    def rewrite(self, node: Node) -> Sequence[Variable] | None:
        if node.call.descriptor.elements_from != "copies" or not is_plain(node):
            return None
        return self._picked(node) or self._regrouped(node)

    def _regrouped(self, node: Node) -> Sequence[Variable] | None:
        arguments = ops.arguments_of(node.call)
        shape = arguments["shape"] if type(node.call) is stock.ops.Reshape else None
        if not isinstance(shape, Variable) or shape not in self._elements:
            return None
        x, (sources, axes) = self[arguments["x"]], zip(*self._elements[shape], strict=True)
        if not all(_is_shape_of(one, x) for one in sources if isinstance(one, Variable)):
            return None
        sizes = [None if isinstance(source, Variable) else source for source in sources]
        return self.program.add(Regrouped(x, sizes, axes), [node.outputs[0].spec]).outputs

    def _picked(self, node: Node) -> Sequence[Variable] | None:
        arguments = dict(ops.arguments_of(node.call))
        data = [
            parameter.name
            for parameter in node.call.descriptor.parameters
            if parameter.kind == "tensor" and parameter.dtypes == "any"
        ]
        moved = {name: arguments.pop(name) for name in data}
        spec = node.outputs[0].spec
        if len(node.outputs) > 1 or not _is_shape_like(node.outputs[0], spec):
            return None
        if not all(_is_shape_like(one, spec) for value in moved.values() for one in _listed(value)):
            return None
        if any(constant_of(variable) is None for variable in variables_in(arguments)):
            return None
        pool: list[Element] = []

        def numbered(variable: Variable) -> Array:
            start = len(pool)
            pool.extend(self._elements_of(variable))
            return np.arange(start, len(pool)).reshape(variable.shape)  # type: ignore[arg-type]

        try:  # the op itself moves the elements' numbers
            stand_ins = mapped(moved, numbered) | mapped(arguments, constant_of)
            (order,) = calls.execute(node.call.replace(**stand_ins))
        except OpError:
            return None
        self.keep(source for source, _ in pool if isinstance(source, Variable))
        elements = self._elements[node.outputs[0]] = [pool[at] for at in order.flat]
        return self.add(Picked(*zip(*elements, strict=True), spec), spec)

    def _elements_of(self, variable: Variable) -> Sequence[Element]:
        if (array := constant_of(variable)) is not None:
            return [(int(number), None) for number in array.flat]
        own = [(self[variable], at) for at in range(variable.spec.size or 0)]
        return self._elements.get(variable, own)


def _is_shape_of(sizes: Variable, x: Variable) -> bool:
    node = sizes.node
    is_shape = node is not None and type(node.call) is stock.ops.ShapeOf and is_plain(node)
    return is_shape and node is not None and node.inputs[0] is x


def _listed(value: object) -> Sequence[object]:
    return value if isinstance(value, tuple) else [value]


def _is_shape_like(value: object, spec: TensorSpec) -> bool:
    if not isinstance(value, Variable) or type(value.spec) is not type(spec):
        return False
    is_small = 0 < (value.spec.size or 0) <= MOST_ELEMENTS
    return is_small and value.dtype == spec.dtype and spec.dtype.kind == "i"
