"""TensorFlow's variables, which ops change in place, in a graph that assigns each value once.

A variable's handle is the leaf that holds its stored value, so it passes through calls, branches
and loops like any tensor. A write gives the handle a newer value, which later reads take. Nothing
carries that over to the next run, so a model whose results would depend on it is refused.
A table's handle is a leaf too, whose own value means nothing.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping

from ...ir.nodes import Block
from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ...transforms.pruning import needs
from .lookup_tables import Table


class Variables:
    def __init__(self, has_writes: bool) -> None:
        self._has_writes = has_writes
        self._values: dict[Variable, Variable | None] = {}
        """By handle. None for a variable that has no value yet."""
        self._references: dict[Variable, Variable] = {}
        """The handle behind the output of a write, which TensorFlow 1 may write to again."""
        self._written: list[Variable] = []
        self._carried: dict[Variable, Block] = {}
        """For each handle, the branch or loop that hands its new value out."""
        self.tables: dict[Variable, Table] = {}

    def add(self, handle: Variable, value: Variable | None) -> None:
        self._values[handle] = value

    def __contains__(self, value: Variable) -> bool:
        return value in self._values or value in self.tables

    def is_set(self, value: Variable) -> bool:
        return self._values.get(value) is not None

    def is_unset(self, value: Variable) -> bool:
        return self._values.get(value, value) is None

    def read(self, handle: Variable) -> Variable:
        """The value that a handle holds now. Any other value is returned unchanged."""
        value = self._values.get(handle, handle)
        if value is None:
            raise ValueError(
                f"the variable {handle.name!r} has no stored value. Freeze the graph, "
                "or save it as a SavedModel, which has its variables"
            )
        # A value that was read must not pass for the handle once that has changed.
        return catalogue.base.identity(value) if value in self and self._has_writes else value

    def write(self, target: Variable, value: Variable) -> None:
        """A write to a variable that was frozen into a constant has no effect on other nodes."""
        handle, program = self._references.get(target, target), target.program
        if handle not in self and target.block is program.top:
            return
        if program.block is not self._carried.get(handle, program.top):
            raise ValueError(
                f"it changes {handle.name!r} between Switch and Merge, which is not supported"
            )
        self._values[handle], self._references[value] = value, handle
        self._written.append(handle)

    @contextlib.contextmanager
    def carrying(self, values: Mapping[Variable, Variable]) -> Iterator[None]:
        """Within a branch or loop, these handles begin with these values, and may be written to."""
        before = dict(self._values), self._carried
        self._values |= values
        self._carried = {handle: handle.program.block for handle in values}
        try:
            yield
        finally:
            self._values |= before[0]
            self._carried = before[1]

    def refuse_state(self, outputs: Iterable[Variable]) -> None:
        needed = needs(outputs).values if self._written else set()
        if names := sorted({repr(handle.name) for handle in self._written if handle in needed}):
            raise ValueError(
                f"it reads and changes {', '.join(names)}, so each run would depend on those "
                "before it. Export a function that takes that state as an input, and returns it"
            )
