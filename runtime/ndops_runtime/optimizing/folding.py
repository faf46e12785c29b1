"""Compute now what rests on constants alone, and compute equal values once."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from ..core import calls
from ..core import op as ops
from ..core.nodes import Node
from ..core.stock import stock
from ..core.variable import Variable, mapped
from ..errors import OpError
from ..values.specs import TensorListSpec
from ..values.types import Array
from .matching import constant_of, is_plain
from .passes import Draft, Pass

_SMALL = 2**16  # elements that a plan may hold for a node, beyond what its inputs had


class Folding(Pass):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._seen: dict[Hashable, Sequence[Variable]] = {}

    def rewrite(self, node: Node) -> Sequence[Variable] | None:
        if not is_plain(node):
            return None
        call = self.op(node.call)
        if type(call) is stock.ops.Identity:
            return [ops.arguments_of(call)["x"]]
        if (arrays := self._computed(node, call)) is not None:
            return [self.program.leaf("constant", node.name, array) for array in arrays]
        try:
            key = (type(call), *map(_key, ops.arguments_of(call).values()))
            earlier = self._seen.get(key)
        except TypeError:  # an argument that cannot be hashed
            return None
        if earlier is None or not self.program.block.sees(earlier[0]):
            self._seen[key] = self.program.add(call, [one.spec for one in node.outputs]).outputs
        return self._seen[key]

    def _computed(self, node: Node, call: ops.Op) -> Sequence[Array] | None:
        specs = [output.spec for output in node.outputs]
        known = [spec.elements for spec in specs]
        if all(elements is not None and None not in elements for elements in known):
            pairs = zip(known, specs, strict=True)
            return [np.array(elements, spec.dtype).reshape(spec.shape) for elements, spec in pairs]  # type: ignore[arg-type]
        arrays = [constant_of(self[variable]) for variable in node.inputs]
        room = _SMALL + sum(array.size for array in arrays if array is not None)
        if any(array is None for array in arrays):
            return None
        if any(isinstance(spec, TensorListSpec) or (spec.size or 0) > room for spec in specs):
            return None
        try:  # what fails or warns is left to the run, which may not come to it
            with np.errstate(all="raise", under="ignore"):
                results = calls.execute(call.replace(**mapped(ops.arguments_of(call), constant_of)))
        except (OpError, FloatingPointError):
            return None
        return results if sum(result.size for result in results) <= room else None


def _key(value: object) -> Hashable:
    """Equal for arguments that give equal results. `==` would not tell 1 from 1.0, or 0 from -0."""
    if isinstance(value, tuple):
        return tuple(map(_key, value))
    array = constant_of(value)
    if array is not None and array.size <= 16 and array.dtype.kind in "biuf":
        return array.dtype, array.shape, array.tobytes()
    if isinstance(value, (int, float, np.generic)):
        return type(value).__name__, repr(value)
    return id(value) if isinstance(value, Variable) else value
