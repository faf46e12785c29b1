"""Check the invariants that nodes.py states."""

from __future__ import annotations

import itertools

from ..errors import GraphError
from ..values.specs import fits, same_kind
from . import control_flow
from .nodes import Block, Node
from .program import Program, inputs_of
from .structural_ops import Cond, While
from .variable import Variable


def verify(program: Program) -> None:
    """Raise GraphError unless the graph is well formed."""
    _Verifier(program).check_block(program.top)
    for name, variable in program.names.items():
        _require(variable.name == name, variable, "is listed under another name")
        is_attached = all(block.node or block is program.top for block in variable.block.outward())
        _require(is_attached, variable, "is named, but is no part of the graph")


def _require(holds: bool, subject: object, otherwise: str) -> None:
    if not holds:
        raise GraphError(f"{subject!r} {otherwise}")


class _Verifier:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._made: set[Variable] = set()

    def check_block(self, block: Block) -> None:
        uses: dict[Variable, set[Node]] = {}
        for earlier, node in itertools.pairwise(block.nodes):
            _require(earlier.position < node.position, node.name, "has a position out of order")
        for parameter in block.parameters:
            self._check_made(parameter, block, None)
        for node in block.nodes:
            _require(node.block is block, node.name, "has another block for its own")
            _require(set(node.inputs) == set(inputs_of(node)), node.name, "lists other inputs")
            for variable in node.inputs:
                self._check_used(variable, block)
                uses.setdefault(variable, set()).add(node)
            for inner in node.blocks:
                _require(inner.node is node and inner.parent is block, node.name, "lost a block")
                self.check_block(inner)
            self._check_flow(node)
            for output in node.outputs:
                self._check_made(output, block, node)
                uses[output] = set()
        for result in block.results:
            self._check_used(result, block)
        for variable, users in uses.items():
            if variable.block is block:
                _require(variable.uses == users, variable, "lists other uses than it has")

    def _check_made(self, variable: Variable, block: Block, node: Node | None) -> None:
        _require(variable not in self._made, variable, "is assigned twice")
        _require(variable.block is block and variable.node is node, variable, "is out of place")
        self._made.add(variable)

    def _check_used(self, variable: Variable, block: Block) -> None:
        _require(variable.program is self._program, variable, "belongs to another graph")
        _require(block.sees(variable), variable, "is used outside its block")
        is_ready = variable.kind != "output" or variable in self._made
        _require(is_ready, variable, "is used before it is computed")

    def _check_flow(self, node: Node) -> None:
        if isinstance(node.op, Cond):
            _require(len(node.blocks) == 2, node.name, "needs two branches")
            specs = control_flow.cond_specs(node.blocks)
        elif isinstance(node.op, While):
            _require(len(node.blocks) == 1, node.name, "needs one block")
            specs = control_flow.loop_specs(node.op["initial"], node.blocks[0])
        else:
            _require(not node.blocks, node.name, "can have no block")
            return
        for output, spec in zip(node.outputs, specs, strict=True):
            is_fit = same_kind(output.spec, spec) and fits(output.shape, spec.shape)
            _require(is_fit, output, f"is given {spec}")
