"""Replace each op that has only a definition by the ops in it, so that passes can fuse them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import BAD_CALL
from ..formulas.expansion import expanded
from ..ir.nodes import Node
from ..ir.structural_ops import declared
from ..ir.variable import Variable, mapped, variables_in
from ..ops import op as ops
from ..ops.eager_execution import is_plain_definition
from ..ops.op import Op
from ..signature import binding
from ..transforms.pruning import needs
from ..values.specs import TensorSpec
from ..values.types import Array
from .passes import Draft, Fused, Pass
from .plain_nodes import is_settled


class ContractCheck(Fused):
    """Checks an expanded op's shapes and conditions in each run, since it has free sizes."""

    __slots__ = ()
    descriptor = declared("contract_check", "values checked spec")

    def compute(self, values: Sequence[Any], checked: Op, spec: TensorSpec) -> Array:
        descriptor, given = checked.descriptor, iter(values)
        arguments = ops.arguments_of(checked)
        assert descriptor.contract is not None
        descriptor.contract.hold(
            binding.for_kernel(descriptor, mapped(arguments, lambda _: next(given)))
        )
        return np.zeros(())


def draws_by_definition(node: Node) -> bool:
    """Whether it is a random op that runs by its definition.

    Even a plain plan expands such a node, so that its value and its gradient see the same draws.
    """
    return node.call.descriptor.is_random and is_plain_definition(node.op)


class DefinitionExpansion(Pass):
    has_expanded = False

    def rewrite(self, node: Node) -> Sequence[Variable] | None:
        if not is_plain_definition(node.op):
            return None
        program, op = self.program, self.op(node.op)
        block, start = program.block, len(program.block.nodes)
        if op.descriptor.is_random and (flag := node.outputs[0].program.training) is not None:
            program.training = self[flag]
        try:
            with program.all_or_nothing():
                checks = self._checks(op)
                outputs = expanded(op, program=program)
                draws = any(made.call.descriptor.is_random for made in block.nodes[start:])
                if draws and not op.descriptor.is_random:
                    raise ValueError("an op that draws but has no seed must stay unexpanded")
        except BAD_CALL:
            return None  # it may need sizes that only the run has
        self.keep([*checks, *variables_in(ops.arguments_of(op))])
        self.has_expanded = True
        return outputs

    def _checks(self, op: Op) -> Sequence[Variable]:
        if is_settled(op):
            return ()
        spec = TensorSpec((), np.dtype(np.float64))
        return self.add(ContractCheck(tuple(variables_in(ops.arguments_of(op))), op, spec), spec)


def with_definitions_expanded(draft: Draft) -> Draft:
    """Expand until no definition is left, since one definition may call another."""
    while any(is_plain_definition(node.op) for node in needs(draft.roots).nodes):
        expansion = DefinitionExpansion(draft)
        draft = expansion.run()
        if not expansion.has_expanded:
            break
    return draft
