"""Find what a stored tensor is used for, behind casts, reshapes and slices."""

from __future__ import annotations

import collections
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from ...ir.edits import Edit
from ...ir.nodes import Node
from ...ir.program import Program
from ...ir.variable import Variable, variables_in
from ...ops import op as ops


class Use(NamedTuple):
    """An argument of a node."""

    node: Node
    parameter: str

    @property
    def op(self) -> str:
        return self.node.call.function_name

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(ops.arguments_of(self.node.call))

    @property
    def output(self) -> Variable:
        return self.node.outputs[0]

    @property
    def other(self) -> Variable | None:
        """The other operand of an op of `x` and `y`, if it is a Variable."""
        other = self.arguments.get("y" if self.parameter == "x" else "x")
        return other if isinstance(other, Variable) else None


def source_of(value: Variable) -> Variable | None:
    """The value that this one is a slice, rearrangement or cast of, or None."""
    node = value.node
    if node is None or node.call.function_name == "select":
        return None
    is_copy = node.call.descriptor.elements_from == "copies" or node.call.function_name == "cast"
    source = ops.arguments_of(node.call).get("x")
    return source if is_copy and isinstance(source, Variable) else None


def origin_of(value: Variable) -> Variable:
    while (source := source_of(value)) is not None:
        value = source
    return value


class Uses:
    def __init__(self, program: Program, ends: Container[Variable]) -> None:
        """The search looks through copies, but stops at one whose output is in `ends`."""
        self._ends = ends
        self._direct = collections.defaultdict[Variable, list[Use]](list)
        for node in program.top.walk():
            for name, argument in ops.arguments_of(node.call).items():
                for value in variables_in({name: argument}):
                    self._direct[value].append(Use(node, name))

    def of(self, value: Variable) -> Iterator[Use]:
        """The nodes that read the value's elements. Reading only its shape does not count."""
        waiting = [value]
        while waiting:
            current = waiting.pop()
            for use in self._direct[current]:
                is_copy = use.parameter == "x" and source_of(use.output) is current
                if is_copy and use.output not in self._ends:
                    waiting += use.node.outputs
                elif use.node.call.descriptor.elements_from != "sizes":
                    yield use


def reroute(edit: Edit, use: Use, old: Variable, new: Variable) -> None:
    """Make one use read `new` instead of `old`. The casts and reshapes between them are copied."""
    between, value = [], use.arguments[use.parameter]
    while value is not old:
        between.append(value)
        value = source_of(value)
    program, scratch = old.program, use.node.block.scratch()
    with program.inside(scratch):
        for value in reversed(between):
            position = [output is value for output in value.node.outputs].index(True)
            new = program.apply(value.node.call.replace(x=new))[position]
    edit.add_nodes(use.node.block, list(scratch.nodes))
    call = use.node.call.replace(**{use.parameter: new})
    edit.set_op(use.node, call, call)
