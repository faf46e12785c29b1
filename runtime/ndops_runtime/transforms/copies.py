"""Build nodes again: elsewhere in their graph, or in a new one."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence

from ..errors import GraphError
from ..ir import control_flow
from ..ir.edits import substitute_variables
from ..ir.nodes import Block, Node
from ..ir.program import Program
from ..ir.structural_ops import Cond, While
from ..ir.variable import Variable, map_leaves, stored_array
from ..ops import op as ops
from ..ops.op import Op
from ..values.specs import with_shape
from .pruning import Needs, needs

Rewrite = Callable[["Copier", Node], Sequence[Variable | None] | None]
"""Builds a replacement for each needed output of a node, or returns None to have it copied."""


class Copier:
    """Adds copies of the needed nodes to the current block. `copier[value]` is a value's copy."""

    def __init__(
        self,
        program: Program,
        needed: Needs,
        given: Mapping[Variable, Variable] | None = None,
        rewrite: Rewrite | None = None,
    ) -> None:
        self.program, self.needed, self._rewrite = program, needed, rewrite
        self._copies = dict(given or {})

    def __getitem__(self, variable: Variable) -> Variable:
        return self._copies.get(variable, variable)

    def __contains__(self, variable: Variable) -> bool:
        return variable in self._copies

    def nodes_of(self, block: Block) -> Sequence[Node]:
        """The nodes of the block that must be copied, in order."""
        return self.needed.of(block)

    def copy(self, block: Block) -> None:
        for node in self.nodes_of(block):
            with self.program.with_origin(node.origin):
                outputs = self._rewrite(self, node) if self._rewrite else None
                if outputs is not None:
                    self._note(node.outputs, outputs)
                elif isinstance(node.op, Cond):
                    self._copy_cond(node, node.op)
                elif isinstance(node.op, While):
                    self._copy_loop(node, node.op)
                else:
                    self._copy_node(node)

    def op(self, op: Op) -> Op:
        """The op on the copies of its Variables."""
        return substitute_variables(op, self.__getitem__)

    def _note(self, originals: Iterable[Variable], copies: Iterable[Variable | None]) -> None:
        pairs = zip(originals, copies, strict=True)
        self._copies.update((original, made) for original, made in pairs if made is not None)

    def _note_node(self, node: Node, made: Node, outputs: Iterable[Variable]) -> None:
        """`made` is the node's copy, which has only these of its outputs."""
        self._note(outputs, made.outputs)

    def _copy_node(self, node: Node) -> None:
        op = self.op(node.op)
        call = op if node.call is node.op else self.op(node.call)
        made = self.program.add(op, [output.spec for output in node.outputs], call)
        made.source = node.source
        self._note_node(node, made, node.outputs)

    def _copy_cond(self, node: Node, op: Cond) -> None:
        kept = [at for at, output in enumerate(node.outputs) if output in self.needed.values]
        branches = self.program.block.branch(), self.program.block.branch()
        for block, branch in zip(node.blocks, branches, strict=True):
            with self.program.inside(branch):
                self.copy(block)
                branch.results = tuple(self[block.results[at]] for at in kept)
        made = control_flow.add_cond(self[op["predicate"]], branches)
        self._note_node(node, made, [node.outputs[at] for at in kept])

    def _copy_loop(self, node: Node, op: While) -> None:
        (block,), kept = node.blocks, self.needed.carried(node)
        parameters = [block.parameters[at] for at in kept]
        body = control_flow.open_loop(self.program, [parameter.spec for parameter in parameters])
        self._note(parameters, body.parameters)
        with self.program.inside(body):
            self.copy(block)
            body.results = (self[block.results[0]], *(self[block.results[at + 1]] for at in kept))
        initial = tuple(self[op["initial"][at]] for at in kept)
        made = control_flow.add_flow(self.program, While(initial, op["counts_down"]), [body])
        self._note_node(node, made, [node.outputs[at] for at in kept])


def inline_block(
    block: Block,
    wanted: Sequence[Variable],
    arguments: Sequence[Variable] = (),
    rewrite: Rewrite | None = None,
) -> Copier:
    """Build what a block computes for `wanted` again in the current block, on `arguments`."""
    given = dict(zip(block.parameters, arguments, strict=True))
    copier = Copier(wanted[0].program, needs(wanted, within=block), given, rewrite)
    copier.copy(block)
    return copier


class Transplant(Copier):
    """Copies into a new graph, in which each value keeps its name and its serial.

    The two graphs share their arrays, which are read-only.
    """

    def __init__(self, source: Program, needed: Needs, rewrite: Rewrite | None = None) -> None:
        program = Program(source.seed)
        program.draws, program.serial = source.draws, source.serial
        program.varying_seeds = source.varying_seeds
        program.suffixes, program.optimizes = dict(source.suffixes), source.optimizes
        super().__init__(program, needed, None, rewrite)
        self._source = source

    def __getitem__(self, variable: Variable) -> Variable:
        if variable not in self:
            array = stored_array(variable)
            if variable.kind == "output":
                raise GraphError(f"an op holds {variable!r}, which the copy does not compute")
            if array is None:
                self._feed(variable)
            else:
                may_change = variable.spec.value is None
                leaf = self.program.leaf(variable.kind, variable.name, array, may_change)
                self._note([variable], [leaf])
        return self._copies[variable]

    def _feed(self, variable: Variable) -> None:
        """Replace the value by a placeholder in the new graph."""
        spec, top = with_shape(variable.spec, variable.shape), self.program.top
        self._note([variable], [self.program.value("placeholder", variable.name, spec, top)])

    def copy_all(
        self, blocks: Iterable[Block], outputs: Iterable[Variable], fed: Iterable[Variable] = ()
    ) -> list[Variable]:
        """Copy the blocks, with a placeholder for each of `fed`. Returns the outputs' copies."""
        with self.program.hiding():
            for variable in fed:
                self._feed(variable)
            for block in blocks:
                self.copy(block)
            return [self[output] for output in outputs]

    def op(self, op: Op) -> Op:
        state = ops.state_of(op)
        memo: dict[int, object] = {}
        map_leaves(state, lambda variable: memo.setdefault(id(variable), self[variable]))
        arguments = map_leaves(ops.arguments_of(op), self.__getitem__)
        return ops.from_checked_arguments(type(op), arguments, copy.deepcopy(state, memo))

    def _note(self, originals: Iterable[Variable], copies: Iterable[Variable | None]) -> None:
        for original, made in zip(originals, copies, strict=True):
            if made is None or self._copies.setdefault(original, made) is not made:
                continue  # it has no copy, or a placeholder stands for it
            # New values are numbered after all of the source's. If `made` has a lower serial, it is
            # already the copy of another value, and keeps that one's serial and name.
            if made.serial > self._source.serial:
                made.serial, made.label = original.serial, original.name
                if self._source.is_named(original):
                    self.program.names[original.name] = made
