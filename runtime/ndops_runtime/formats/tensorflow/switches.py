"""Describe TensorFlow's Switch, Merge and loop nodes to `formats/switch_merge.py`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Sequence

import numpy as np

from ...ir.program import Program
from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ..switch_merge import FlatNode, Key, Role, branch_constant
from . import assertions, messages
from .graph_defs import NodeDef, Port, refuse_other_attributes

ROLES: dict[str, Role] = {
    "Enter": "enter",
    "Exit": "exit",
    "LoopCond": "loop_cond",
    "Merge": "merge",
    "NextIteration": "next_iteration",
    "Switch": "switch",
}
ROLES |= {f"Ref{op}": role for op, role in ROLES.items()} | {"_SwitchN": "switch"}
OUTPUT_NAMES = {"switch": ("output_false", "output_true"), "merge": ("output", "value_index")}
_ATTRIBUTES = "N T frame_name is_constant num_outs parallel_iterations"
_MOST_WAYS = 64
"""Each way of a switch lies in a branch of the one before."""


def completion_port(node: NodeDef) -> Port:
    """The key that other nodes wait for. For an op, it is an extra output that carries no data."""
    role = ROLES.get(node.op)
    if role is None or (role == "merge" and node.controls):
        return Port(node.name, -1)
    return node.inputs[0] if role == "switch" and node.inputs else Port(node.name)


class Router:
    """Collects the flat nodes of one body.

    A "check" is the `completion_port` of an assert, or of a node that comes after an assert.
    """

    def __init__(self, program: Program, is_handle: Callable[[Variable], bool]) -> None:
        self._program, self._is_handle = program, is_handle
        self.nodes: list[FlatNode] = []
        self._tests: set[Key] = set()

    def add(
        self, node: NodeDef, after: Sequence[Port], checked: Sequence[Port], read: Collection[Port]
    ) -> None:
        role = ROLES[node.op]
        refuse_other_attributes(node, _ATTRIBUTES)
        if not node.inputs or (role != "merge" and len(node.inputs) != 1 + (role == "switch")):
            raise ValueError(f"it has {len(node.inputs)} inputs")
        if role == "merge":
            self._merge(node, checked, Port(node.name, 1) in read)
            return
        first: Key = node.inputs[0]
        if checked:
            first = self._op((node.name, "checked"), [first, *checked], self._first_after_rest)
        if node.op == "_SwitchN":
            self._many_ways(node, first, after)
            return
        outputs = [Port(node.name, at) for at in range(2 if role == "switch" else 1)]
        frame = messages.text_of(node.attributes["frame_name"].s) if role == "enter" else ""
        inputs = [first, *node.inputs[1:]]
        self.nodes.append(FlatNode(role, inputs, outputs, after=after, frame=frame))

    def _op(
        self, key: Key, inputs: Sequence[Key], build: Callable[[list[Variable]], list[Variable]]
    ) -> Key:
        self.nodes.append(FlatNode("op", inputs, [key], build))
        return key

    def _first_after_rest(self, given: list[Variable]) -> list[Variable]:
        return given[:1] if self._is_handle(given[0]) else [assertions.after(given[1:], given[0])]

    def _true_after(self, given: list[Variable]) -> list[Variable]:
        return [assertions.after(given, self._program.as_variable(True))]

    def _merge(self, node: NodeDef, checked: Sequence[Port], tells_which: bool) -> None:
        """Unlike other nodes, a merge is live even if some nodes that it waits for are dead."""
        name, numbered = node.name, list(enumerate(node.inputs))
        if len(numbered) > 2:  # the last ways of a switch lie deepest, and so must join first
            numbered.reverse()
        self.nodes.append(FlatNode("merge", [port for _, port in numbered], [Port(name)]))
        if tells_which:
            numbers = [
                branch_constant((name, "live", at), self._program.as_variable(np.int32(at)), [port])
                for at, port in numbered
            ]
            keys = [number.outputs[0] for number in numbers]
            self.nodes += [*numbers, FlatNode("merge", keys, [Port(name, 1)])]
        if not node.controls:
            return
        passed: list[Key] = [Port(name)]
        self.nodes.append(
            branch_constant((name, "live"), self._program.as_variable(True), [Port(name)])
        )
        for check in checked:
            passed.append((name, "passed or dead", check))
            own = self._op((name, "passed", check), [check], self._true_after)
            self.nodes.append(FlatNode("merge", [(name, "live"), own], passed[-1:]))
        self._op(completion_port(node), passed, self._true_after)

    def _many_ways(self, node: NodeDef, rest: Key, after: Sequence[Port]) -> None:
        """A chain of switches. An index that is out of range takes the last way."""
        index, last = node.inputs[1], node.attributes["num_outs"].i - 1
        if not 0 <= last < _MOST_WAYS:
            raise ValueError(f"it must have 1 to {_MOST_WAYS} ways")
        for way in range(last):
            test, others = (index, "is", way), (node.name, "after", way)
            if test not in self._tests:
                self._tests.add(self._op(test, [index], functools.partial(_equals, way)))
            self.nodes.append(FlatNode("switch", [rest, test], [others, Port(node.name, way)]))
            rest = others
        self.nodes.append(FlatNode("op", [rest], [Port(node.name, last)], after=after))


def _equals(way: int, given: list[Variable]) -> list[Variable]:
    return [catalogue.math.equals(given[0], way)]
