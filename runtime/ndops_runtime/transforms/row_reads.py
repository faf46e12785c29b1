"""Keep the gradient of `xs[t]` in a loop as small as one row.

The gradient of a gather is as large as `xs`, so the backward loop's time would grow with the square
of the number of trips. That loop therefore reads the rows from a list, whose gradient holds only
the rows that were read.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..ir import list_gradient_ops
from ..ir.nodes import Block, Node
from ..ir.variable import Variable
from ..ops import op as ops
from ..ops.catalogue import catalogue
from .copies import Copier


def _row_read(node: Node) -> tuple[Variable, int] | None:
    """The tensor and the axis, if the node gathers one slice by the catalogue's rule."""
    if type(node.op) is not catalogue.ops.Gather:
        return None
    x, indices, axis = (ops.arguments_of(node.op)[name] for name in ("x", "indices", "axis"))
    is_one = isinstance(indices, Variable) and indices.shape == () and indices.dtype.kind in "iu"
    return (x, axis) if is_one and isinstance(axis, int) and x.shape else None


class RowReads:
    def __init__(self, loop: Block, captured: Collection[Variable]) -> None:
        outer = set(captured)
        reads = dict.fromkeys(
            read for node in loop.walk() if (read := _row_read(node)) and read[0] in outer
        )
        self._by_read = {read: list_gradient_ops.Pieces(*read).output_variable() for read in reads}
        self.lists = {rows: read for read, rows in self._by_read.items()}
        """For each list, the tensor and the axis whose rows it holds."""

    def rewrite(self, copier: Copier, node: Node) -> Sequence[Variable] | None:
        read = _row_read(node)
        if read is None or read not in self._by_read:
            return None
        index = copier[ops.arguments_of(node.op)["indices"]]
        return list_gradient_ops.Get(
            self._by_read[read], index, node.outputs[0].spec
        ).output_variables()

    def term(self, variable: Variable, grad: Variable) -> tuple[Variable, Variable]:
        """Turn the gradient of a list of rows into that of its tensor.

        Other gradients pass through.
        """
        if variable not in self.lists:
            return variable, grad
        x, axis = self.lists[variable]
        return x, list_gradient_ops.Joined(grad, x, axis).output_variable()
