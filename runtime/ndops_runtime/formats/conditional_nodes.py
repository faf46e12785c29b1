"""Place the nodes of a flat graph in the branches of Cond nodes, by when they are live.

A value's guard lists the predicates that must each be true or false for it to be live, and so is
a path through nested branches. Nodes with one guard share a Cond for as long as nothing has used
its outputs. Then another is begun, which reads the earlier one's values as `scopes` allows.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from ..ir import control_flow, scopes
from ..ir.nodes import Block, Node
from ..ir.program import Program
from ..ir.variable import Variable
from ..ops.catalogue import catalogue

Test: TypeAlias = tuple[Variable, bool]
Guard: TypeAlias = tuple[Test, ...]


class Guarded(NamedTuple):
    variable: Variable
    guard: Guard


def joined(guards: Iterable[Guard]) -> Guard:
    return tuple(dict.fromkeys(test for guard in guards for test in guard))


def _without(guard: Guard, tests: Iterable[Test]) -> Guard:
    dropped = set(tests)
    return tuple(test for test in guard if test not in dropped)


def as_predicate(variable: Variable) -> Variable:
    variable = scopes.visible(variable)
    return variable if variable.dtype == bool else catalogue.base.cast(variable, bool)


class Branches:
    """The Cond nodes within the current block, which is itself live under `base`."""

    def __init__(self, program: Program, base: Guard) -> None:
        self._program, self._block, self._base = program, program.block, base
        self._conds: dict[tuple[Block, Variable], Node] = {}

    def within(
        self, guard: Guard, inputs: Sequence[Variable]
    ) -> contextlib.AbstractContextManager[None]:
        """Add nodes with these inputs to the branch in which `guard` holds."""
        needed = [Guarded(variable, guard) for variable in inputs]
        return self._program.inside(self._branch(guard, needed))

    def _branch(self, guard: Guard, inputs: Sequence[Guarded]) -> Block:
        block, path = self._block, _without(guard, self._base)
        inputs = [*inputs, *(Guarded(predicate, guard) for predicate, _ in path)]
        for predicate, side in path:
            block = self._cond(block, predicate, inputs).blocks[0 if side else 1]
        return block

    def _cond(self, block: Block, predicate: Variable, inputs: Sequence[Guarded]) -> Node:
        node = self._conds.get((block, predicate))
        if node is None or not _can_take(node, predicate, inputs):
            with self._program.inside(block):
                test = control_flow.checked_predicate(as_predicate(predicate))
                node = control_flow.add_cond(test, (block.branch(), block.branch()))
            self._conds[block, predicate] = node
        return node

    def merged(self, first: Guarded, second: Guarded) -> Guarded:
        """Whichever of the two is live, preferring the second."""
        only_first, only_second = (
            _without(first.guard, second.guard),
            _without(second.guard, first.guard),
        )
        common = _without(first.guard, only_first)
        if not only_second:
            return second
        predicate, side = only_second[0]
        if len(only_second) == 1 and set(only_first) <= {(predicate, not side)}:
            pair = (second, first) if side else (first, second)
            return self._chosen(common, predicate, pair[0].variable, pair[1].variable)
        # The two have no structure, so their liveness is computed.
        has_second = self._liveness(common, only_second)
        if only_first:
            has_first = self._liveness(common, only_first)
            with self.within(common, [has_first, has_second]):
                common = (*common, (has_first | has_second, True))
        return self._chosen(common, has_second, second.variable, first.variable)

    def _chosen(
        self, guard: Guard, predicate: Variable, if_true: Variable, if_false: Variable
    ) -> Guarded:
        inputs = [
            Guarded(if_true, (*guard, (predicate, True))),
            Guarded(if_false, (*guard, (predicate, False))),
            Guarded(predicate, guard),
        ]
        node = self._cond(self._branch(guard, inputs), predicate, inputs)
        results = []
        for block, variable in zip(node.blocks, (if_true, if_false), strict=True):
            with self._program.inside(block):
                results.append(scopes.visible(variable))
        return Guarded(scopes.add_output(node, results, control_flow.either_spec(*results)), guard)

    def _liveness(self, common: Guard, tests: Guard) -> Variable:
        """A boolean that says, wherever `common` holds, whether `tests` do too."""
        holds, fails = self._program.lifted(True), self._program.lifted(False)
        for depth in reversed(range(len(tests))):
            predicate, side = tests[depth]
            pair = (holds, fails) if side else (fails, holds)
            holds = self._chosen((*common, *tests[:depth]), predicate, *pair).variable
        return holds

    def finish(self) -> None:
        """Put each Cond after what its branches came to use."""
        for block in {self._block, *(block for block, _ in self._conds)}:
            block.sort()


def _can_take(cond: Node, predicate: Variable, inputs: Sequence[Guarded]) -> bool:
    """Whether nodes with these inputs can join it without forming a cycle."""
    if any(output.uses for output in cond.outputs):
        return False
    for variable, guard in inputs:
        if variable.node is cond:
            return False
        for block, side in zip(cond.blocks, (True, False), strict=True):
            tests = set(guard)
            is_bound_there = (predicate, side) in tests and (predicate, not side) not in tests
            if block.holds(variable) and not is_bound_there:
                return False
    return True
