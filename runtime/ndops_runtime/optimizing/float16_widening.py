"""Keep float32 between the float16 nodes of an ONNX model, as onnxruntime does on a CPU.

Each such node is built again in float32, followed by a cast to float16. The next node reads the
value before that cast. So the cast runs only where float16 is really needed: for an output, a
user's kernel, a list, or a value that leaves a branch or a trip of a loop.
"""

from __future__ import annotations

import weakref
from collections.abc import Sequence

import numpy as np

from ..ir.list_gradient_ops import is_list
from ..ir.nodes import Node
from ..ir.variable import Variable, map_leaves
from ..ops import op as ops
from ..ops.catalogue import catalogue
from ..ops.eager_execution import is_plain_definition
from ..transforms.pruning import needs
from ..values.arrays import read_only
from ..values.dtypes import FLOAT32
from ..values.specs import TensorSpec
from ..values.types import Array, DType
from .passes import Draft, Fused, Pass
from .rewritable_nodes import is_plain

_READ_FLOAT16 = ("bitcast", "isinf", "isfinite", "hashcode")
"""These ops must be given float16, since float32 would change their results."""
_wide_copies: dict[int, Array] = {}
"""The float32 copy of each float16 weight, by its id. Plans share it while the weight lives."""


def _wide_copy(array: Array) -> Array:
    """A weight in float32. It is cast again only after it has been set or trained."""
    if not array.ndim:
        return np.asarray(array, FLOAT32)
    if id(array) not in _wide_copies:
        _wide_copies[id(array)] = read_only(array.astype(FLOAT32))
        weakref.finalize(array, _wide_copies.pop, id(array), None)
    return _wide_copies[id(array)]


def _is_float16(value: Variable) -> bool:
    return value.dtype == np.float16 and not is_list(value)


def _wide_dtype(dtype: DType) -> DType:
    return FLOAT32 if dtype == np.float16 else dtype


def _is_cast(node: Node | None) -> bool:
    return node is not None and type(node.call) is catalogue.ops.Cast


def _is_weight(value: Variable) -> bool:
    return value.kind in ("constant", "variable")


class Float16Widening(Pass):
    def __init__(self, draft: Draft) -> None:
        super().__init__(draft)
        self._wide: dict[Variable, Variable] = {}
        """For a float16 value of the draft, the float32 value that stands for it."""

    def rewrite(self, node: Node) -> Sequence[Variable] | None:
        if not self._should_widen(node):
            return None
        arguments = map_leaves(ops.arguments_of(node.call), self._widened)
        if _is_cast(node) and node.outputs[0].dtype == FLOAT32:
            return [arguments["x"]]
        call = ops.from_checked_arguments(
            type(node.call), map_leaves(arguments, _wide_dtype, np.dtype)
        )
        specs = [
            TensorSpec(one.shape, FLOAT32) if _is_float16(one) else one.spec for one in node.outputs
        ]
        outputs = list(self.program.add(call, specs).outputs)
        for at, output in enumerate(node.outputs):
            if _is_float16(output):
                self._wide[output] = outputs[at]
                outputs[at] = catalogue.base.cast(outputs[at], np.float16)
        return outputs

    def _should_widen(self, node: Node) -> bool:
        """Whether the node has float16 values, and is better off with float32."""
        values, name = (*node.inputs, *node.outputs), node.call.function_name
        if not any(map(_is_float16, values)) or any(map(is_list, values)) or name in _READ_FLOAT16:
            return False
        halves = list(filter(_is_float16, node.inputs))
        if _is_cast(node) and halves and _is_cast(halves[0].node):
            return False  # onnxruntime rounds between two casts, as their author must have meant
        only_moves = node.call.descriptor.elements_from in ("copies", "sizes")
        if only_moves and not any(one.node and one in self._wide for one in halves):
            # A table of embeddings needs no wide copy, since a run reads only a few of its rows.
            return name != "gather" and any(map(_is_weight, halves))
        return is_plain(node) or is_plain_definition(node.op)

    def _widened(self, value: Variable) -> Variable:
        if not _is_float16(value):
            return self[value]
        if value not in self._wide or not self.program.block.sees(self._wide[value]):
            if value.kind == "constant" and value.spec.value is not None:
                wide = self.program.leaf("constant", value.name, _wide_copy(value.spec.value))
            elif _is_weight(value):
                fused = Fused("WideWeight", _wide_copy, self.copies(value))
                (wide,) = self.add(fused, TensorSpec(value.shape, FLOAT32))
            else:
                wide = catalogue.base.cast(self[value], FLOAT32)
            self._wide[value] = wide
        return self._wide[value]


def with_float16_widened(draft: Draft) -> Draft:
    return (
        Float16Widening(draft).run() if any(map(_is_float16, needs(draft.roots).values)) else draft
    )
