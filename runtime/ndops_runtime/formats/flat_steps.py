"""A graph as a flat list of steps, so that files and pickles can store it without recursion.

A step opens a block, closes it, or adds a node. A Cond or a While owns the blocks that were closed
just before it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ..errors import GraphError
from ..ir import control_flow
from ..ir.nodes import Block, Node
from ..ir.program import Program
from ..ir.variable import Variable
from ..ops.op import Op
from ..public_paths import public
from ..values.specs import TensorSpec


@public("ndops.runtime")
class Link(NamedTuple):
    """A reference to a Variable, by its serial number."""

    serial: int


def steps(block: Block) -> Iterator[Node | tuple[Literal["open", "close"], Block]]:
    for node in block.nodes:
        for inner in node.blocks:
            yield "open", inner
            yield from steps(inner)
            yield "close", inner
        yield node


def values_of(program: Program) -> list[Variable]:
    """Every value of the graph, named or not, in the order in which they were made."""
    values = {*program.names.values(), *program.losses}
    values.update(*program.updates, () if program.training is None else [program.training])
    for node in program.top.walk():
        values.update(node.inputs, node.outputs, *(block.parameters for block in node.blocks))
    return sorted(values, key=lambda variable: variable.serial)


class Rebuilder:
    """Replays the steps that open, close or own blocks. The caller adds all other nodes itself."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._closed: dict[Block, list[Block]] = {}

    def open(self, specs: Sequence[TensorSpec] | None) -> tuple[Variable, ...]:
        """Open a loop's block with variables of these specs, or a branch if `specs` is None."""
        program = self._program
        program.block = (
            program.block.branch() if specs is None else control_flow.open_loop(program, specs)
        )
        return program.block.parameters

    def close(self, results: Sequence[Variable]) -> None:
        block = self._program.block
        if block.parent is None:
            raise GraphError("a block is closed that was never opened")
        block.results, self._program.block = tuple(results), block.parent
        self._closed.setdefault(block.parent, []).append(block)

    def add_flow(self, op: Op) -> Node:
        return control_flow.add_flow(self._program, op, self._closed.pop(self._program.block))
