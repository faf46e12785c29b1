"""Let a node use a value that was made inside a branch or a loop.

If all of an op's inputs are visible in one finished block, its node is added to that block, and
runs only when the block does. Otherwise a branch's value is passed out as an extra, hidden output
of its Cond. A value inside a loop differs from trip to trip, so it cannot be passed out.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..errors import GraphError
from ..values.specs import TensorSpec, with_shape
from . import structural_ops
from .nodes import Block, Node, upstream
from .variable import Variable

if TYPE_CHECKING:
    from .program import Program


def home_of(program: Program, inputs: Sequence[Variable]) -> Block:
    """The block for a new node with these inputs."""
    inner = [variable.block for variable in inputs if variable.block is not program.top]
    if not inner or program.block is not program.top:
        return program.block
    home = max(inner, key=lambda block: block.depth)
    holders = {block.node for block in home.outward() if block is not program.top}
    can_join = None not in holders and all(map(home.sees, inputs))
    return home if can_join and holders.isdisjoint(upstream(inputs)) else program.top


def visible(variable: Variable) -> Variable:
    """The value in a form that the current block can use.

    It is passed out of a branch if need be.
    """
    variable = variable.materialize()
    program = variable.program
    if program.block.sees(variable):
        return variable
    outside = variable
    while not program.block.sees(outside):
        outside = _pass_out_of_cond(outside, holder_of(outside.block, variable))
    with program.hiding():
        return program.add(structural_ops.Taken(outside, variable.name), [outside.spec]).outputs[0]


def holder_of(block: Block, variable: Variable) -> Node:
    """The Cond that `block` is a branch of. `variable` lies within it."""
    if block.node is None:
        raise GraphError(f"{variable!r} lies in a branch or loop that is not, or not yet, complete")
    if not isinstance(block.node.op, structural_ops.Cond):
        raise GraphError(f"{variable!r} lies inside a loop; only what the loop returns can be used")
    return block.node


def _pass_out_of_cond(variable: Variable, cond: Node) -> Variable:
    program, spec = variable.program, with_shape(variable.spec, variable.shape)
    own = cond.blocks.index(variable.block)
    other = cond.blocks[1 - own]
    for output, given, stand_in in zip(
        cond.outputs, variable.block.results, other.results, strict=True
    ):
        if given is variable and isinstance(stand_in.op, structural_ops.Absent):
            return output
    with program.hiding(), program.inside(other):
        (absent,) = program.add(structural_ops.Absent(spec), [spec]).outputs
        return add_output(cond, (absent, variable) if own else (variable, absent), spec)


def add_output(cond: Node, results: Sequence[Variable], spec: TensorSpec) -> Variable:
    """Give a Cond one more output, with a result for each of its branches."""
    program = results[0].program
    for block, result in zip(cond.blocks, results, strict=True):
        block.results += (result,)
        block.capture(result)
    output = program.value("output", program.fresh_name("cond"), spec, cond.block)
    output.node = cond
    cond.op.__ndops__.outputs = cond.outputs = (*cond.outputs, output)
    return output
