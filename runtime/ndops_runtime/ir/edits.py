"""Change the nodes of a graph. An edit that fails is undone, and one that works outdates plans."""

from __future__ import annotations

import collections
import contextlib
import functools
import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..errors import GraphError, OpError
from ..ops import op as ops
from ..ops.op import Op
from ..values.arrays import array_for_spec, frozen_copy
from ..values.specs import (
    TensorSpec,
    either_shape,
    fits,
    same_kind,
    spec_of,
    with_shape,
)
from .control_flow import flow_specs
from .nodes import Block, Node, Position, in_order, position_of, reachable, upstream
from .program import Program, inputs_of, specs_of
from .structural_ops import While
from .variable import Variable, map_leaves, stored_array

_moves = itertools.count()


def substitute_variables(op: Op, change: Callable[[Variable], Variable]) -> Op:
    """A copy of the op, with other Variables among its arguments and its own attributes."""
    arguments, state = map_leaves((ops.arguments_of(op), ops.state_of(op)), change)
    return ops.from_checked_arguments(type(op), arguments, state)


class Edit:
    """A set of changes, with a log of how to undo each.

    Its cost grows with the nodes it affects.
    """

    def __init__(self, program: Program) -> None:
        self._program = program
        self._undos: list[Callable[[], object]] = []
        self._touched = collections.defaultdict[Block, set[Node]](set)
        self._changed: set[Variable] = set()

    def _set(self, owner: object, field: str, value: object) -> None:
        self._undos.append(functools.partial(setattr, owner, field, getattr(owner, field)))
        setattr(owner, field, value)

    def undo(self) -> None:
        while self._undos:
            self._undos.pop()()

    def set_spec(self, variable: Variable, spec: TensorSpec) -> None:
        self._set(variable, "spec", spec)
        self._changed.add(variable)

    def set_op(self, node: Node, op: Op, call: Op) -> None:
        op.__ndops__.outputs = call.__ndops__.outputs = node.outputs
        for field, value in (("op", op), ("call", call), ("source", None)):
            self._set(node, field, value)
        self._relink(node)

    def add_nodes(self, block: Block, nodes: Iterable[Node]) -> None:
        """Move nodes from a scratch block into the graph. `settle` puts them before their users."""
        for node in nodes:
            adopt(block, node)
            self._place(node, block.end())
            node.inputs = ()
            self._relink(node)

    def _place(self, node: Node, position: Position) -> None:
        node.block.place(node, position)
        self._undos.append(functools.partial(node.block.remove, node))

    def replace_uses(self, old: Variable, new: Variable, users: Sequence[Node]) -> None:
        """Have these nodes, and the results of `old`'s block, take `new` instead."""

        def change(variable: Variable) -> Variable:
            return new if variable is old else variable

        def rewire(block: Block, nodes: Sequence[Node]) -> None:
            self._set(block, "results", tuple(map(change, block.results)))
            for node in nodes:
                for inner in node.blocks:
                    rewire(inner, [user for user in inner.nodes if old in set(user.inputs)])
                op = substitute_variables(node.op, change)
                self.set_op(
                    node,
                    op,
                    op if node.call is node.op else substitute_variables(node.call, change),
                )
            self._touched.setdefault(block, set())

        rewire(old.block, users)
        self._set(self._program, "losses", tuple(map(change, self._program.losses)))
        updates = tuple((target, change(value)) for target, value in self._program.updates)
        self._set(self._program, "updates", updates)

    def _relink(self, node: Node) -> None:
        """Bring the node's inputs, and their uses, up to date."""
        self._touched[node.block].add(node)
        before = set(node.inputs)
        self._set(node, "inputs", inputs_of(node))
        self._set(node.block, "readers", None)
        for variable in before ^ set(node.inputs):
            if variable.block is node.block:
                uses = variable.uses
                change, undo = (
                    (uses.discard, uses.add) if variable in before else (uses.add, uses.discard)
                )
                change(node)
                self._undos.append(functools.partial(undo, node))

    def settle(self, top: Block) -> None:
        """Finish the edit: put the nodes in order, and infer the affected specs again."""
        around = {outer for block in self._touched for outer in block.outward()}
        for block in sorted(around, key=lambda block: -block.depth):
            for node in sorted(self._touched[block], key=position_of):
                self._hoist_sources(node)
            if block.node is not None:
                self._relink(block.node)
        users = (user for one in self._changed if one.block is top for user in one.uses)
        self._infer(top, users)
        self._touched.clear()
        self._changed.clear()

    def _hoist_sources(self, node: Node) -> None:
        """If the node now uses nodes that come after it, move those to just before it."""
        block, position = node.block, node.position

        def late_sources(user: Node) -> Iterator[Node]:
            sources = (one.node for one in user.inputs if one.node and one.block is block)
            return (source for source in sources if source.position >= position)

        for source in in_order([node], late_sources)[:-1]:
            block.remove(source)
            self._undos.append(functools.partial(block.place, source, source.position))
            self._place(source, (*position[:-1], next(_moves), math.inf))

    def _infer(self, block: Block, users: Iterable[Node]) -> None:
        """Infer the specs of these nodes and the edited ones, and follow each change downstream."""
        seen = {*users, *self._touched[block]}
        waiting = sorted((node.position, node) for node in seen)
        while waiting:
            _, node = heapq.heappop(waiting)
            try:
                self._take_specs(node, self._inferred(node))
            except OpError as error:
                raise GraphError(f"node {node.name!r}: {error}") from None
            for output in self._changed.intersection(node.outputs):
                for user in output.uses - seen:
                    seen.add(user)
                    heapq.heappush(waiting, (user.position, user))

    def _inferred(self, node: Node) -> list[TensorSpec]:
        if isinstance(node.op, While):
            for parameter, start in zip(node.blocks[0].parameters, node.op["initial"], strict=True):
                if not fits(parameter.shape, start.shape):
                    raise GraphError(f"{parameter!r} would start as {start.spec}")
                shape = either_shape(parameter.shape, start.shape)
                if shape != parameter.shape:
                    self.set_spec(parameter, with_shape(parameter.spec, shape))
        for block in node.blocks:
            self._infer(block, block.users_of(self._changed))
        return flow_specs(node.op, node.blocks) if node.blocks else specs_of(node.op, node.call)

    def _take_specs(self, node: Node, specs: Sequence[TensorSpec]) -> None:
        if len(specs) != len(node.outputs):
            raise GraphError(f"it would have {len(specs)} outputs, not {len(node.outputs)}")
        for output, spec in zip(node.outputs, specs, strict=True):
            _check_fit(output, spec)
            if spec.shape != output.shape or spec.elements != output.spec.elements:
                self.set_spec(output, spec)


def _check_fit(variable: Variable, spec: TensorSpec) -> None:
    if not same_kind(variable.spec, spec) or not fits(variable.shape, spec.shape):
        aspect = "shape" if same_kind(variable.spec, spec) else "dtype"
        raise GraphError(f"this would change the {aspect} of {variable!r}, to {spec}")


def adopt(block: Block, node: Node) -> None:
    """Make `block` the home of a node that was built in a scratch block of it."""
    node.block = block
    for output in node.outputs:
        output.block = block
    for inner in node.blocks:
        inner.parent = block


@contextlib.contextmanager
def editing(program: Program) -> Iterator[Edit]:
    edit = Edit(program)
    with program.all_or_nothing(edit.undo):
        if program.block is not program.top:
            raise GraphError("a graph cannot be edited while a branch or a loop is being built")
        yield edit
        edit.settle(program.top)
        program.version += 1


def replace(old: Variable, value: object) -> None:
    """Have all that uses `old` use `value`, apart from the nodes that it is computed from."""
    with editing(old.program) as edit:
        if not isinstance(value, Variable):
            value = array_for_spec(value, old.spec, f"the value for {old!r}")
        new = old.program.as_variable(value)
        _check_fit(old, new.spec)
        if not old.block.sees(new):
            raise GraphError(f"{new!r} lies in a branch or loop that {old!r} is outside of")
        sources = upstream(
            [new], old.block, min(map(position_of, old.uses), default=old.block.end())
        )
        _check_no_cycle(old, new, sources)
        edit.replace_uses(old, new, [user for user in old.uses if user not in sources])


def _check_no_cycle(old: Variable, new: Variable, sources: set[Node]) -> None:
    """Refuse to replace `old` by a value that the rest of the graph computes from it.

    `replace(x, x * 2)` is fine, since the new product keeps using `x`. But if a node between `old`
    and `new` also feeds something else, or if `old` has no other user, the node is part of the
    model, and would have to use its own result.
    """
    first = old.uses & sources
    if not first or new is old:
        return
    served = {*old.block.results, *old.program.losses, *(value for _, value in old.program.updates)}
    between = reachable(
        first, lambda node: (user for output in node.outputs for user in output.uses & sources)
    )
    outputs = (output for node in between for output in node.outputs)
    feeds_more = any(output in served or not output.uses <= sources for output in outputs)
    if feeds_more or (old not in served and first == old.uses):
        raise GraphError(
            f"{new!r} is computed from what uses {old!r}, so it would form a cycle in its place"
        )


def assign(variable: Variable, value: ArrayLike) -> None:
    """Set the array of a variable or a constant."""
    program, subject = variable.program, f"{variable.kind} {variable.name!r}"
    if variable is program.training:
        raise GraphError("g.training cannot be set; pass training=True to run")
    if stored_array(variable) is None:
        raise GraphError(f"the {subject} holds no value to set")
    array = frozen_copy(array_for_spec(value, variable.spec, subject), subject)
    if variable in program.folded and not np.array_equal(array, variable.value):
        raise GraphError(
            f"the {subject} cannot be set, since the import built its value into other nodes; "
            "change it in the model, and import that"
        )
    with program.lock:
        if variable.spec.value is None:
            program.set_array(variable, array)
            return
        with program.inside(program.top), editing(program) as edit:
            edit.set_spec(variable, spec_of(array))
            if not program.is_named(variable):  # it is a part of its users, which are edited now
                edit.replace_uses(variable, variable, list(variable.uses))
