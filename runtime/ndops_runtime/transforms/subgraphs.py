"""Cut a new graph out of another."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import GraphError
from ..ir import list_gradient_ops
from ..ir.edits import editing
from ..ir.nodes import Node
from ..ir.program import Program
from ..ir.structural_ops import BuiltIn, Cond
from ..ir.training_roles import roles_of, set_roles
from ..ir.variable import Variable, map_leaves
from ..ops import eager_execution
from ..ops import op as ops
from ..ops.catalogue import catalogue
from ..values.types import Array
from .copies import Copier, Transplant
from .pruning import Needs, depending_on, needs


def extract_subgraph(
    source: Program,
    outputs: Sequence[Variable],
    inputs: Sequence[Variable] = (),
    training: bool | None = None,
) -> Program:
    """A new graph of only what `outputs` need. Each of `inputs` becomes a placeholder.

    With `training`, the graph's flag has that value for good, and decides its branches now.
    """
    for variable in inputs:
        if variable.block is not source.top:
            raise GraphError(f"{variable!r} lies inside a branch or loop, so it cannot be fed")
        if variable in source.folded:
            raise GraphError(
                f"{variable!r} cannot be fed, since the import built its value into other nodes; "
                "make it an input of the model, and import that"
            )
    fed = set(inputs)
    needed = _needs_up_to(fed, outputs)
    if training is not False:
        needed = _needs_up_to(fed, [*outputs, *_updates_within(source, needed, fed)])
    if training is None or source.training is None or source.training not in needed.values:
        program = _copy_needed(Transplant(source, needed), source, outputs, inputs)
        if training is False:
            program.updates = ()
        return program
    folded = _TrainingFlagFolder(source.training, needed, training)
    program = _copy_needed(folded, source, outputs, inputs)
    program.training = None
    updated = [variable for pair in program.updates for variable in pair] if training else []
    # Extract once more, to drop the nodes that only the removed branches needed.
    wanted = [*(folded[output] for output in outputs), *updated]
    return extract_subgraph(program, wanted, [folded[given] for given in inputs], training)


def _needs_up_to(fed: set[Variable], roots: Sequence[Variable]) -> Needs:
    return needs(roots, follows=lambda variable: variable not in fed)


def _updates_within(source: Program, needed: Needs, fed: set[Variable]) -> list[Variable]:
    """The values of those updates to the subgraph's weights that need no extra placeholder."""
    weights = needed.values - fed
    values = [value for target, value in source.updates if target in weights]
    involved = _needs_up_to(fed, values)
    more = involved.values - needed.values
    placeholders = (further for further in more if further.kind == "placeholder")
    unfed = depending_on(placeholders, [*(more - fed), *involved.nodes])
    return [value for value in values if value not in unfed]


def _copy_needed(
    copier: Transplant, source: Program, outputs: Sequence[Variable], inputs: Sequence[Variable]
) -> Program:
    program, wanted = copier.program, set(outputs)
    copier.copy_all([source.top], outputs, dict.fromkeys(inputs))
    with editing(program) as edit:
        for fed in inputs:
            if fed.spec.elements or fed.spec.value is not None:  # shapes may rest on those
                edit.set_spec(copier[fed], copier[fed].spec)
    set_roles(program, map_leaves(roles_of(source, copier.__contains__), copier.__getitem__))
    program.losses = tuple(copier[loss] for loss in source.losses if loss in copier)
    program.updates = tuple(pair for pair in program.updates if pair[0].kind != "placeholder")
    program.results = tuple(copier[result] for result in source.results if result in wanted)
    return program


class _TrainingFlagFolder(Transplant):
    """Fixes `g.training`, and replaces each Cond that it decides by the branch that is taken."""

    def __init__(self, flag: Variable, needed: Needs, value: bool) -> None:
        super().__init__(flag.program, needed, self._rewrite_node)
        self._copies[flag] = self.program.as_variable(value)
        self._known: dict[Variable, Array] = {flag: np.array(value)}

    def _value(self, variable: Variable) -> Array | None:
        fixed = None if variable.program.is_named(variable) else variable.spec.value
        return self._known.get(variable, fixed)

    def _rewrite_node(self, _: Copier, node: Node) -> Sequence[Variable | None] | None:
        if (
            isinstance(node.op, Cond)
            and (test := self._known.get(node.op["predicate"])) is not None
        ):
            block = node.blocks[0 if test.item() else 1]
            self.copy(block)
            # Each output gets a node of its own, which keeps its name.
            return [
                _alias(self[result]) if output in self.needed.values else None
                for output, result in zip(node.outputs, block.results, strict=True)
            ]
        is_ours = type(node.op).custom_id is None and not isinstance(node.op, BuiltIn)
        is_pure = is_ours and not (node.op.descriptor.is_random or node.op.descriptor.has_effects)
        is_known = all(self._value(variable) is not None for variable in node.inputs)
        if is_pure and is_known and not self._known.keys().isdisjoint(node.inputs):
            op = node.op.replace(**map_leaves(ops.arguments_of(node.op), self._value))
            self._known.update(zip(node.outputs, eager_execution.execute(op), strict=True))
        return None


def _alias(variable: Variable) -> Variable:
    cls = catalogue.ops.CloneList if list_gradient_ops.is_list(variable) else catalogue.ops.Identity
    return cls(variable).output_variable()
