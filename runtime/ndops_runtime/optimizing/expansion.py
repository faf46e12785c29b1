"""Replace each op that has only a definition by the ops in it, so that passes can fuse them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import BAD_CALL
from ..formulas.expansion import expand_definition
from ..ir.nodes import Node
from ..ir.variable import Variable, map_leaves, variables_in
from ..ops import op as ops
from ..ops.eager_execution import is_plain_definition
from ..ops.op import Op
from ..signature import binding
from ..transforms.pruning import needs
from ..values.dtypes import FLOAT64
from ..values.specs import TensorSpec
from ..values.types import Array
from .passes import Draft, Fused, Pass
from .rewritable_nodes import is_settled


def _check_contract(op: Op, *arrays: Any) -> Array:
    """Check an expanded op's shapes and conditions in a run, since it has free sizes."""
    descriptor, given = op.descriptor, iter(arrays)
    assert descriptor.contract is not None
    arguments = map_leaves(ops.arguments_of(op), lambda _: next(given))
    descriptor.contract.check_arguments(binding.for_kernel(descriptor, arguments))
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
        inputs = list(variables_in(ops.arguments_of(op)))
        try:
            with program.all_or_nothing():
                check = Fused("ContractCheck", _check_contract, (op, *inputs))
                checks = () if is_settled(op) else self.add(check, TensorSpec((), FLOAT64))
                outputs = expand_definition(op, program=program)
                draws = any(made.call.descriptor.is_random for made in block.nodes[start:])
                if draws and not op.descriptor.is_random:
                    raise ValueError("an op that draws but has no seed must stay unexpanded")
        except BAD_CALL:
            return None  # it may need sizes that only the run has
        self.keep([*checks, *inputs])
        self.has_expanded = True
        return outputs


def with_definitions_expanded(draft: Draft) -> Draft:
    """Expand until no definition is left, since one definition may call another."""
    while any(is_plain_definition(node.op) for node in needs(draft.roots).nodes):
        expansion = DefinitionExpansion(draft)
        draft = expansion.run()
        if not expansion.has_expanded:
            break
    return draft
