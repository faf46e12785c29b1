"""Put the nodes of a flat graph into the branches of Cond nodes.

In a flat graph, a value is computed ("live") only under some conditions. Its guard lists them:
`((p, True), (q, False))` means that it belongs in the false branch of `q`, inside the true branch
of `p`.

Nodes with the same guard share a Cond until something uses that Cond's outputs. Later nodes go into
a new Cond on the same predicate, which may read the values of the earlier one.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from ..ir import branch_values, control_flow
from ..ir.nodes import Block, Node
from ..ir.program import Program
from ..ir.variable import Variable
from ..ops.catalogue import catalogue

Test: TypeAlias = tuple[Variable, bool]
Guard: TypeAlias = tuple[Test, ...]


class Guarded(NamedTuple):
    variable: Variable
    guard: Guard


def combined_guard(guards: Iterable[Guard]) -> Guard:
    return tuple(dict.fromkeys(test for guard in guards for test in guard))


def _without(guard: Guard, tests: Iterable[Test]) -> Guard:
    dropped = set(tests)
    return tuple(test for test in guard if test not in dropped)


def as_predicate(variable: Variable) -> Variable:
    variable = branch_values.visible(variable)
    return variable if variable.dtype == bool else catalogue.base.cast(variable, bool)


class Branches:
    """The Cond nodes in the current block. `base` is the guard of that block itself."""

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
                branches = block.branch(), block.branch()
                node = control_flow.add_cond(as_predicate(predicate), branches)
            self._conds[block, predicate] = node
        return node

    def merge(self, first: Guarded, second: Guarded) -> Guarded:
        """The value of a merge: whichever of the two is live, and the second if both are."""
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
            return self._cond_output(common, predicate, pair[0].variable, pair[1].variable)
        # They are not the two branches of one Cond, so a run must compute which is live.
        has_second = self._liveness(common, only_second)
        if only_first:
            has_first = self._liveness(common, only_first)
            with self.within(common, [has_first, has_second]):
                common = (*common, (has_first | has_second, True))
        return self._cond_output(common, has_second, second.variable, first.variable)

    def _cond_output(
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
                results.append(branch_values.visible(variable))
        return Guarded(
            branch_values.add_output(node, results, control_flow.either_spec(*results)), guard
        )

    def _liveness(self, common: Guard, tests: Guard) -> Variable:
        """A boolean that tells whether `tests` hold. It is valid wherever `common` holds."""
        holds, fails = self._program.as_variable(True), self._program.as_variable(False)
        for depth in reversed(range(len(tests))):
            predicate, side = tests[depth]
            pair = (holds, fails) if side else (fails, holds)
            holds = self._cond_output((*common, *tests[:depth]), predicate, *pair).variable
        return holds

    def finish(self) -> None:
        """Sort the blocks, so that each Cond comes after the values that its branches use."""
        for block in {self._block, *(block for block, _ in self._conds)}:
            block.sort()


def _can_take(cond: Node, predicate: Variable, inputs: Sequence[Guarded]) -> bool:
    """Whether nodes with these inputs can be added to `cond` without forming a cycle."""
    is_used = any(output.uses for output in cond.outputs)
    if is_used or any(variable.node is cond for variable, _ in inputs):
        return False
    # An input from inside a branch must be needed on that side alone.
    return all(
        {wanted for tested, wanted in guard if tested is predicate} == {side}
        for variable, guard in inputs
        for block, side in zip(cond.blocks, (True, False), strict=True)
        if block.holds(variable)
    )
