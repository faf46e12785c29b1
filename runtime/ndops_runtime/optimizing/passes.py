"""The base class of the optimizing passes.

A pass copies a draft of the plan, and replaces some nodes on the way. It has three rules.

It must leave alone each node for which `is_plain` is false: a user's ops and subclasses, random ops
and ops with effects.

It may rely on a constant's value, because setting a constant discards the plans. It must never rely
on a weight's value.

If it stops reading a value, it must `keep` it, because computing that value may raise an error or
have an effect.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..ir.edits import substitute_variables
from ..ir.nodes import Block, Node
from ..ir.program import Program
from ..ir.structural_ops import BuiltIn, built_in_descriptor
from ..ir.variable import Variable, map_leaves
from ..ops import op as ops
from ..ops.op import Op
from ..transforms.copies import Copier, Transplant
from ..transforms.pruning import needs
from ..values.specs import TensorSpec
from .rewritable_nodes import is_plain


class Draft(NamedTuple):
    """The graph that a plan is compiled from: the user's own, or a copy that a pass has made.

    The placeholders and the weights of a copy have the same serial numbers as the user's.
    """

    program: Program
    blocks: Sequence[Block]
    """The top block, and any scratch block that extends it."""
    roots: Sequence[Variable]
    """The values that the plan must compute."""


class Fused(BuiltIn):
    """An op that exists only in plans. It is `function(*inputs)`, with arrays for Variables.

    The function returns one array, or a list if the node has several outputs. An array must be new
    or read-only, since a region may overwrite it. `label` is the op's name in a profile.
    """

    descriptor = built_in_descriptor("fused", "label function inputs", many=True)
    is_stored = False


class Pass(Transplant):
    """Copies a draft. A subclass replaces nodes in `rewrite`. `self[value]` is a value's copy."""

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft.program, needs(draft.roots), self._rewritten)
        self._draft, self._roots = draft, set(draft.roots)
        self._kept: dict[Variable, None] = {}
        self._users: dict[Variable, list[Node | None]] = {root: [None] for root in draft.roots}
        for node in self.needed.nodes:
            results = (result for block in node.blocks for result in block.results)
            for variable in (*node.inputs, *results):
                self._users.setdefault(variable, []).append(node)

    def rewrite(self, node: Node) -> Sequence[Variable | None] | None:
        """Add the nodes that stand for this one, and give their outputs; or None to copy it.

        A pattern is matched at its last node. Its other nodes have been copied by then, and drop
        out if nothing else uses them.
        """
        raise NotImplementedError

    def run(self) -> Draft:
        roots = self.copy_all(self._draft.blocks, self._draft.roots)
        if self._kept:
            makers = (x.node for x in self._kept if x.node and not x.node.blocks)
            computed = needs([*roots, *(x for node in makers for x in node.inputs)]).values
            roots += [variable for variable in self._kept if variable not in computed]
        return Draft(self.program, [self.program.top], roots)

    def keep(self, copies: Iterable[Variable]) -> None:
        """Have the plan compute these values, even if nothing reads them."""
        for variable in copies:
            while variable.node is not None and _only_measures(variable.node):
                (variable,) = variable.node.inputs
            if variable.kind == "output":
                self._kept[variable] = None

    def users(self, variable: Variable) -> Sequence[Node | None]:
        """The needed nodes that use the value, and None if it is a root."""
        return self._users.get(variable, ())

    def sole_user(self, variable: Variable) -> Node | None:
        """The node that uses the value, if nothing else does and both lie in one block."""
        user, *others = self.users(variable) or [None]
        return user if user and not others and user.block.node is variable.block.node else None

    def is_pinned(self, node: Node) -> bool:
        """Whether the plan returns an output of this node from within a branch.

        Such a node must stay in its branch, so that the output is absent if the branch is not
        taken.
        """
        return bool(node.block.depth) and not self._roots.isdisjoint(node.outputs)

    def add(self, op: Fused, spec: TensorSpec) -> Sequence[Variable]:
        return self.program.add(op, [spec]).outputs

    def copies(self, *inputs: object) -> tuple[object, ...]:
        """The inputs, with its copy in place of each Variable."""
        return tuple(map_leaves(inputs, self.__getitem__))

    def _rewritten(self, _: Copier, node: Node) -> Sequence[Variable | None] | None:
        if self.is_pinned(node) or not node.outputs:
            return None
        block, start = self.program.block, len(self.program.block.nodes)
        outputs = self.rewrite(node)
        for made in block.nodes[start:]:
            made.original = made.original or node.original or node
        return outputs

    def op(self, op: Op) -> Op:
        """Copy an op without a custom op's own attributes, since the plan calls the original."""
        if ops.state_of(op):
            op = ops.from_checked_arguments(type(op), ops.arguments_of(op))
        return substitute_variables(op, self.__getitem__)

    def _note_node(self, node: Node, made: Node, outputs: Iterable[Variable]) -> None:
        super()._note_node(node, made, outputs)
        made.original = node.original or node


def _only_measures(node: Node) -> bool:
    """Whether the node only reads the sizes of an input of known rank, which cannot fail."""
    is_of_sizes = node.call.descriptor.elements_from == "sizes" and is_plain(node)
    return is_of_sizes and len(node.inputs) == 1 and node.inputs[0].ndim is not None
