"""Compute the values that a conversion can know before any run."""

from __future__ import annotations

from ...errors import OpError
from ...ir.nodes import Node
from ...ir.structural_ops import BuiltIn
from ...ir.variable import Variable, map_leaves, stored_array
from ...ops import op as ops
from ...ops.eager_execution import execute
from ...signature.known_values import array_of_elements
from ...values.specs import TensorListSpec, TensorSpec
from ...values.types import Array

LARGEST = 4096
"""A larger result is left to the run, so that no small file can ask for much memory."""


class Constants:
    """Computes each value at most once, and only when asked."""

    def __init__(self) -> None:
        self._arrays: dict[Variable, Array | None] = {}
        self.on_weights: set[Variable] = set()
        """The model's named leaves, and what was computed from them. Users may change those."""
        self.folded: set[Variable] = set()
        """What the graph's nodes were made for, so that another value would not reach them."""

    def leave_open(self, variable: Variable) -> None:
        """From now on, treat the value as one that only a run can tell."""
        self._arrays[variable] = None

    def mark_folded(self, variable: Variable) -> None:
        """Note that the conversion relied on this value, and so on those it was computed from."""
        waiting = [variable]
        while waiting:
            current = waiting.pop()
            node, spec = current.node, current.spec
            is_told = any(element is not None for element in spec.elements or ())
            if current not in self.folded and (is_told or self.value_of(current) is not None):
                self.folded.add(current)
                if node is not None and node.call.descriptor.elements_from != "sizes":
                    waiting += node.inputs

    def value_of(self, variable: Variable) -> Array | None:
        waiting = [variable]
        while waiting:
            current = waiting[-1]
            node = current.node
            if current in self._arrays:
                waiting.pop()
            elif _is_told_by_spec(current.spec):
                self._arrays[current] = array_of_elements(
                    current.spec.elements or (), current.spec, current.dtype
                )
            elif node is None or not _is_foldable(node):
                self._arrays[current] = stored_array(current) if node is None else None
            elif pending := [source for source in node.inputs if source not in self._arrays]:
                waiting += pending
            else:
                self._compute(node)
        return self._arrays[variable]

    def _compute(self, node: Node) -> None:
        self._arrays |= {output: self._arrays.get(output) for output in node.outputs}
        if any(self._arrays[source] is None for source in node.inputs):
            return
        arguments = map_leaves(ops.arguments_of(node.call), self._arrays.__getitem__)
        try:
            call = node.call.replace(**arguments)
            sizes = [spec.size for spec in call.output_specs()]
            if all(size is not None and size <= LARGEST for size in sizes):
                self._arrays |= zip(node.outputs, execute(call), strict=True)
        except OpError:
            return  # it may lie in a branch that no run takes
        if not self.on_weights.isdisjoint(node.inputs):
            self.on_weights.update(node.outputs)


def _is_told_by_spec(spec: TensorSpec) -> bool:
    is_empty_list_of_sizes = spec.shape == (0,) and spec.dtype.kind == "i"
    if is_empty_list_of_sizes and not isinstance(spec, TensorListSpec):
        return True
    return spec.elements is not None and None not in spec.elements


def _is_foldable(node: Node) -> bool:
    descriptor = node.call.descriptor
    if isinstance(node.op, BuiltIn) or descriptor.has_effects or descriptor.is_random:
        return False
    return ops.is_from_catalogue(node.op) and not any(
        isinstance(output.spec, TensorListSpec) or (output.spec.size or 0) > LARGEST
        for output in node.outputs
    )
