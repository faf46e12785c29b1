"""Check the invariants that nodes.py states."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Sequence

from ..errors import GraphError
from ..values.specs import fits, same_kind
from .control_flow import flow_specs
from .nodes import Block, Node
from .program import Program, inputs_of
from .structural_ops import Cond, While
from .variable import Variable

_BLOCK_COUNTS: dict[type, int] = {Cond: 2, While: 1}


def verify(program: Program) -> None:
    """Raise GraphError unless the graph is well formed."""
    _check_block(program, program.top, made=set())
    for name, variable in program.names.items():
        _require(variable.name == name, variable, "is listed under another name")
        is_attached = all(block.node or block is program.top for block in variable.block.outward())
        _require(is_attached, variable, "is named, but is no part of the graph")


def _require(holds: bool, subject: object, otherwise: str) -> None:
    if not holds:
        raise GraphError(f"{subject!r} {otherwise}")


def _check_block(program: Program, block: Block, made: set[Variable]) -> None:
    """`made` has the values that are computed before the block. It gains the block's own."""
    users = collections.defaultdict[Variable, set[Node]](set)

    def check_made(variables: Sequence[Variable], node: Node | None) -> None:
        for variable in variables:
            _require(variable not in made, variable, "is assigned twice")
            _require(variable.block is block and variable.node is node, variable, "is out of place")
            made.add(variable)
            users[variable] = set()

    def check_used(variables: Sequence[Variable]) -> None:
        for variable in variables:
            _require(variable.program is program, variable, "belongs to another graph")
            _require(block.sees(variable), variable, "is used outside its block")
            is_ready = variable.kind != "output" or variable in made
            _require(is_ready, variable, "is used before it is computed")

    for earlier, node in itertools.pairwise(block.nodes):
        _require(earlier.position < node.position, node.name, "has a position out of order")
    check_made(block.parameters, None)
    for node in block.nodes:
        _require(node.block is block, node.name, "has another block for its own")
        _require(set(node.inputs) == set(inputs_of(node)), node.name, "lists other inputs")
        check_used(node.inputs)
        for variable in node.inputs:
            users[variable].add(node)
        for inner in node.blocks:
            _require(inner.node is node and inner.parent is block, node.name, "lost a block")
            _check_block(program, inner, made)
        _check_flow(node)
        check_made(node.outputs, node)
    check_used(block.results)
    for variable, nodes in users.items():
        is_listed = variable.block is not block or variable.uses == nodes
        _require(is_listed, variable, "lists other uses than it has")


def _check_flow(node: Node) -> None:
    count = _BLOCK_COUNTS.get(type(node.op), 0)
    _require(len(node.blocks) == count, node.name, f"needs {count} blocks")
    if node.blocks:
        for output, spec in zip(node.outputs, flow_specs(node.op, node.blocks), strict=True):
            is_fit = same_kind(output.spec, spec) and fits(output.shape, spec.shape)
            _require(is_fit, output, f"is given {spec}")
