"""Compile a graph with control flow: a frame becomes a `while`, and a dead value a sentinel."""

from __future__ import annotations

import graphlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.op import Op
from ..core.variable import Variable
from ..errors import GraphError
from ..execution.source import Writer, at_node
from ..signature.binding import variables_in
from .flow_ops import Enter, Exit, FlowOp, Merge, Switch

DEAD = object()
_DEEPEST = 18  # Python nests 20 blocks at most
Frame = tuple[str, ...]
"""A loop's name, after those of the loops around it."""


def _switch(x: Any, predicate: Any) -> tuple[Any, Any]:
    if np.size(predicate) != 1:
        raise ValueError(f"a condition must be one boolean, not of shape {np.shape(predicate)}")
    return (DEAD, x) if predicate else (x, DEAD)


def _is_loop_merge(op: Op) -> bool:
    return isinstance(op, Merge) and op.is_loop


def _needs(op: Op) -> list[Variable]:
    """What must be known before `op` runs: its inputs, and their control dependencies."""
    inputs = [op._arguments["x"]] if _is_loop_merge(op) else list(variables_in(op._arguments))
    gated = [each for each in inputs if each.op is None] + list(op._outputs or ())
    return inputs + [after for each in gated for after in each.graph._after.get(each, ())]


def _frames(ops: Sequence[Op]) -> dict[Variable, Frame]:
    """The frame of each output. A loop's parent is known only once all its enters are seen."""
    parents: dict[str, Frame] = {}
    frames: dict[Variable, Frame] = {}
    for _ in range(2 * _DEEPEST):
        before = dict(frames), dict(parents)
        for op in ops:
            frame = max((frames.get(each, ()) for each in _needs(op)), key=len, default=())
            if isinstance(op, Enter):
                name = op._arguments["frame"]
                parents[name] = max(parents.get(name, ()), frame, key=len)
                frame = (*parents[name], name)
            frames |= dict.fromkeys(
                op._outputs or (), frame[:-1] if isinstance(op, Exit) else frame
            )
        if max(map(len, frames.values())) > _DEEPEST:
            break
        if before == (frames, parents):
            return frames
    raise GraphError(f"the graph's loops are tangled, or nested more than {_DEEPEST} deep")


class FlowWriter(Writer):
    """Every value keeps a register of its own, since a loop may need it again."""

    def _body(self, ops: Sequence[Op]) -> list[tuple[str, Op]]:
        frames = _frames(ops)
        for output in self._kept:
            if frames.get(output):
                raise GraphError(
                    f"{output!r} lies inside a loop; only what the loop returns can be run"
                )
        self._places |= {each: f"r{at}" for at, each in enumerate(frames)}
        self._dead = self._global(DEAD)
        self._homes: dict[int, Frame] = {}
        for op in ops:
            frame = (
                frames.get(op._arguments["x"], ())
                if isinstance(op, Exit)
                else frames[(op._outputs or ())[0]]
            )
            self._homes[id(op)] = frame[:-1] if isinstance(op, Enter) else frame
        return self._block(ops, ())

    def _block(self, ops: Sequence[Op], frame: Frame) -> list[tuple[str, Op]]:
        """The ops of `frame` in order, with each loop directly inside it as one unit."""

        def unit(op: Op) -> int | Frame:
            home = self._homes[id(op)]
            return id(op) if home == frame else home[: len(frame) + 1]

        members: dict[int | Frame, list[Op]] = {}
        for op in ops:
            members.setdefault(unit(op), []).append(op)
        order = graphlib.TopologicalSorter[int | Frame]()
        for own, listed in members.items():
            sources = (each.op for op in listed for each in _needs(op) if each.op is not None)
            order.add(
                own,
                *dict.fromkeys(
                    each for each in map(unit, sources) if each in members and each != own
                ),
            )
        try:
            units = list(order.static_order())
        except graphlib.CycleError:
            raise GraphError("the graph has a cycle that is no loop") from None
        lines = []
        for own in units:
            if isinstance(own, tuple):
                lines += self._loop(members[own], own)
            elif not _is_loop_merge(members[own][0]):
                lines.append((self._guarded(members[own][0]), members[own][0]))
        return lines

    def _loop(self, ops: Sequence[Op], frame: Frame) -> list[tuple[str, Op]]:
        own = [op for op in ops if self._homes[id(op)] == frame]
        merges = list(filter(_is_loop_merge, own))
        switches = [op._arguments["x"].op for op in own if isinstance(op, Exit)]
        if not merges or not switches or not isinstance(switches[0], Switch):
            raise GraphError(f"the loop {frame[-1]!r} lacks a merge, or a switch before its exit")

        def assignment(source: str) -> str:
            targets = ", ".join(self._place(op.output_variable()) for op in merges)
            return f"{targets} = {', '.join(self._place(op._arguments[source]) for op in merges)}"

        going_on = self._place(switches[0].output_variables()[1])
        body = [
            *self._block(ops, frame),
            (f"if {going_on} is {self._dead}: break", merges[0]),
            (assignment("other"), merges[0]),
        ]
        return [
            (assignment("x"), merges[0]),
            ("while True:", merges[0]),
            *((f" {line}", op) for line, op in body),
        ]

    def _guarded(self, op: Op) -> str:
        outputs = op._outputs or ()
        targets = ", ".join(map(self._place, outputs))
        inputs = [self._place(each) for each in variables_in(op._arguments)]
        if isinstance(op, Merge):
            sides = [
                self._unless_dead(
                    self._place(each), 1, each.graph._after.get(each, ()) if each.op is None else ()
                )
                for each in variables_in(op._arguments)
            ]
            return f"{targets} = ({sides[0]}) if ({sides[1]}) is {self._dead} else {inputs[1]}"
        if isinstance(op, Switch):
            expression = f"{self._global(_switch)}({', '.join(inputs)})"
        elif isinstance(op, FlowOp):
            expression = inputs[0]
        else:
            try:
                expression = self._expression(op, outputs)
            except Exception as error:
                raise at_node(op, error) from None
        return f"{targets} = {self._unless_dead(expression, len(outputs), _needs(op))}"

    def _unless_dead(self, expression: str, count: int, needs: Sequence[Variable]) -> str:
        tests = [f"{self._place(each)} is {self._dead}" for each in dict.fromkeys(needs) if each.op]
        dead = self._dead if count == 1 else f"[{self._dead}] * {count}"
        return f"{dead} if {' or '.join(tests)} else {expression}" if tests else expression
