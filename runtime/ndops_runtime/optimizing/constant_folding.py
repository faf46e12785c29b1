"""Compute ahead of time what depends only on constants, and compute equal values only once."""

from __future__ import annotations

import collections
import weakref
from collections.abc import Hashable, Sequence

import numpy as np

from ..errors import OpError
from ..ir.nodes import Node
from ..ir.program import Program
from ..ir.variable import Variable, map_leaves
from ..ops import eager_execution
from ..ops import op as ops
from ..ops.catalogue import catalogue
from ..values.specs import TensorListSpec
from ..values.types import Array
from .passes import Draft, Pass
from .pattern_matching import constant_of
from .rewritable_nodes import is_plain

_SMALL = 2**16  # a folded result may have this many more elements than its inputs

# A graph's plans share each folded array for as long as one of them holds it. Its key is the
# graph's version and the value's serial number.
_shared = weakref.WeakKeyDictionary[Program, weakref.WeakValueDictionary[Hashable, Array]]()


class ConstantFolding(Pass):
    """Folds nodes. A result becomes a constant of the plan only if an unfolded node reads it."""

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._seen: dict[Hashable, Sequence[Variable]] = {}
        self._folded: dict[Variable, Array] = {}
        self._folded_users = collections.Counter[Variable]()
        self._shared = _shared.setdefault(draft.program, weakref.WeakValueDictionary())
        constants = (constant_of(variable) for variable in self.needed.values)
        self._constant_elements = sum(array.size for array in constants if array is not None)
        self._unpacked = 0
        """The size of the largest weight that was unpacked. Results up to it may be folded too."""

    def __getitem__(self, variable: Variable) -> Variable:
        if variable in self._folded and variable not in self:
            key = variable.program.version, variable.serial
            array = self._shared.setdefault(key, self._folded[variable])
            self._note([variable], [self.program.leaf("constant", variable.name, array)])
        return super().__getitem__(variable)

    def rewrite(self, node: Node) -> Sequence[Variable | None] | None:
        if not is_plain(node):
            return None
        if type(node.call) is catalogue.ops.Identity and node.inputs[0] not in self._folded:
            return [self[node.inputs[0]]]
        if (arrays := self._from_sizes(node) or self._compute(node)) is not None:
            self._folded.update(zip(node.outputs, arrays, strict=True))
            self._folded_users.update(node.inputs)
            for variable in (*node.inputs, *node.outputs):
                if self._folded_users[variable] == len(self.users(variable)):
                    self._folded.pop(variable, None)
            return [None] * len(arrays)
        call = self.op(node.call)
        try:
            key = (type(call), *map(_key, ops.arguments_of(call).values()))
            earlier = self._seen.get(key)
        except TypeError:  # an argument that cannot be hashed
            return None
        if earlier is None or not self.program.block.sees(earlier[0]):
            self._seen[key] = self.program.add(call, [one.spec for one in node.outputs]).outputs
        return self._seen[key]

    def _array_of(self, variable: Variable) -> Array | None:
        return self._folded[variable] if variable in self._folded else constant_of(self[variable])

    def _from_sizes(self, node: Node) -> Sequence[Array] | None:
        """Return the outputs if fixed sizes tell them, as for `shape_of(x)`, and else None."""
        specs = [output.spec for output in node.outputs]
        if any(spec.elements is None or None in spec.elements for spec in specs):
            return None
        self.keep(self[variable] for variable in node.inputs if variable not in self._folded)
        return [np.array(spec.elements, spec.dtype).reshape(spec.shape) for spec in specs]  # type: ignore[arg-type]

    def _compute(self, node: Node) -> Sequence[Array] | None:
        """Run the node now, if its inputs are constants and its outputs are not too large."""
        sizes = [array.size for array in map(self._array_of, node.inputs) if array is not None]
        if len(sizes) < len(node.inputs):
            return None
        if type(node.call) is catalogue.ops.UnpackBits:
            self._unpacked = max(self._unpacked, node.outputs[0].spec.size or 0)
        room = _SMALL + max(min(sum(sizes), self._constant_elements), self._unpacked)
        try:  # a node that fails or warns stays, since a run may never reach it
            call = node.call.replace(**map_leaves(ops.arguments_of(node.call), self._array_of))
            specs = call.output_specs()  # which now know the inputs' values
            if any(isinstance(spec, TensorListSpec) or spec.size is None for spec in specs):
                return None
            if sum(spec.size or 0 for spec in specs) > room:
                return None
            with np.errstate(all="raise", under="ignore"):
                results = eager_execution.execute(call)
        except (OpError, FloatingPointError):
            return None
        if self._folded.keys().isdisjoint(node.inputs):
            return results
        return list(map(_detach, results))


def _detach(array: Array) -> Array:
    """Copy a slice of a larger array, so that the larger one can be freed."""
    return array.copy() if array.base is not None and np.size(array.base) > array.size else array


def _key(value: object) -> Hashable:
    """Return a key that is equal only for arguments that give equal results.

    The arguments themselves will not do, because `==` does not tell 1 from 1.0, or 0.0 from -0.0.
    """
    if isinstance(value, tuple):
        return tuple(map(_key, value))
    array = constant_of(value)
    if array is not None and array.size <= 16 and array.dtype.kind in "biuf":
        return array.dtype, array.shape, array.tobytes()
    if isinstance(value, (int, float, np.generic)):
        return type(value).__name__, repr(value)
    return id(value) if isinstance(value, Variable) else value
