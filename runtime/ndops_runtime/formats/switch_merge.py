"""Turn TensorFlow 1's flat control flow, which SameDiff files also use, into Cond and While nodes.

A flat graph has no blocks. A switch passes a value to one of its two outputs. The other output is
dead, and so is everything that is computed from it, until a merge passes on whichever input is
live.

A loop variable goes through an enter, a merge and a switch. From there it either leaves through an
exit, or goes through the body and a next_iteration back to the merge. The nodes between the enters
and the exits are the loop's frame.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..errors import GraphError
from ..ir import control_flow
from ..ir.nodes import DEEPEST_LOOPS, in_order
from ..ir.program import Program
from ..ir.variable import Variable
from ..ops.catalogue import catalogue
from ..values.specs import TensorListSpec
from .conditional_nodes import Branches, Guard, Guarded, as_predicate, combined_guard

Key: TypeAlias = Hashable
"""How a format names a value."""
Role: TypeAlias = Literal["op", "switch", "merge", "enter", "exit", "next_iteration", "loop_cond"]
Frame: TypeAlias = tuple[str, ...]
"""A loop's name, after those of the loops around it."""


@dataclass(eq=False)
class FlatNode:
    role: Role
    inputs: Sequence[Key]
    outputs: Sequence[Key]
    build: Callable[[list[Variable]], Sequence[Variable]] = list
    """For an op, this adds its nodes and returns its outputs. In a loop it may be called again."""
    after: Sequence[Key] = ()
    """Its control dependencies: it does not read them, but it is dead if one of them is."""
    frame: str = ""
    """For an enter, the name of its loop."""


def branch_constant(key: Key, leaf: Variable, after: Sequence[Key]) -> FlatNode:
    """A constant of a branch, which is live only when its control dependencies are."""
    return FlatNode("op", (), [key], lambda _: [leaf], after)


def build_flat_graph(
    program: Program, nodes: Sequence[FlatNode], leaves: Mapping[Key, Variable]
) -> dict[Key, Variable]:
    """Build the nodes, which may come in any order, and give the Variable of each key.

    An output of a switch, an enter or a next_iteration is the same Variable as its input.
    """
    builder = _BlockBuilder(program, nodes, leaves)
    builder.build(builder.ordered, (), Branches(program, ()))
    return {key: value.variable for key, value in builder.values.items()}


class _BlockBuilder:
    def __init__(
        self, program: Program, nodes: Sequence[FlatNode], leaves: Mapping[Key, Variable]
    ) -> None:
        self._program = program
        self.values = {key: Guarded(leaf, ()) for key, leaf in leaves.items()}
        self._makers = {key: node for node in nodes for key in node.outputs}
        self._read = {key for node in nodes for key in (*node.inputs, *node.after)}
        for key in self._read - self._makers.keys() - leaves.keys():
            raise GraphError(f"a node reads {key!r}, which nothing gives")
        self.ordered = in_order(nodes, self._sources)
        self._homes = self._find_homes()

    def _back_edge(self, node: FlatNode) -> Key | None:
        """If the node is a loop variable's merge, the input that comes from the previous trip."""
        made = (key for key in node.inputs if node.role == "merge" and key in self._makers)
        return next((key for key in made if self._makers[key].role == "next_iteration"), None)

    def _forward_inputs(self, node: FlatNode) -> list[Key]:
        if node.role != "merge":
            return list(node.inputs)
        # Java's loops hold a counter whose merge feeds itself.
        return [key for key in node.inputs if key not in (self._back_edge(node), *node.outputs)]

    def _sources(self, node: FlatNode) -> list[FlatNode]:
        keys = (*self._forward_inputs(node), *node.after)
        return [self._makers[key] for key in keys if key in self._makers]

    def _find_homes(self) -> dict[FlatNode, Frame]:
        """The frame of each node. An enter or an exit counts as part of its loop.

        A loop's parent is known only once all its enters are seen, hence the passes.
        """
        parents: dict[str, Frame] = {}
        homes: dict[FlatNode, Frame] = dict.fromkeys(self.ordered, ())
        for _ in range(2 * DEEPEST_LOOPS + 2):
            before = dict(homes), dict(parents)
            for node in self.ordered:
                frames = (
                    homes[source][:-1] if source.role == "exit" else homes[source]
                    for source in self._sources(node)
                )
                homes[node] = max(frames, key=len, default=())
                if node.role == "enter":
                    parents[node.frame] = max(parents.get(node.frame, ()), homes[node], key=len)
                    homes[node] = (*parents[node.frame], node.frame)
            if max(map(len, homes.values()), default=0) > DEEPEST_LOOPS:
                break
            if before == (homes, parents):
                return homes
        raise GraphError(f"its loops are tangled, or nested more than {DEEPEST_LOOPS} deep")

    def build(self, nodes: Iterable[FlatNode], frame: Frame, branches: Branches) -> None:
        """Build the nodes of `frame` in order, with each loop directly inside it as one unit."""

        def unit(node: FlatNode) -> FlatNode | Frame:
            home = self._homes[node]
            return node if home == frame else home[: len(frame) + 1]

        members: dict[FlatNode | Frame, list[FlatNode]] = {}
        for node in nodes:
            members.setdefault(unit(node), []).append(node)

        def sources(own: FlatNode | Frame) -> list[FlatNode | Frame]:
            units = (unit(source) for node in members[own] for source in self._sources(node))
            return [other for other in units if other in members and other != own]

        for own in in_order(members, sources):
            if isinstance(own, tuple):
                self._build_loop(members[own], own, branches)
            else:
                self._build_node(own, branches)
        branches.finish()

    def _build_node(self, node: FlatNode, branches: Branches) -> None:
        inputs = [self.values[key] for key in self._forward_inputs(node)]
        guard = combined_guard(self.values[key].guard for key in node.after)
        if node.role == "merge":
            merged = functools.reduce(branches.merge, inputs[1:], inputs[0])
            if any(merged.variable is value.variable for value in inputs):
                merged = self._copy_of(merged, branches)
            outputs = [Guarded(merged.variable, combined_guard([merged.guard, guard]))]
        else:
            guard = combined_guard([*(value.guard for value in inputs), guard])
            outputs = self._outputs(node, [value.variable for value in inputs], guard, branches)
        self.values.update(zip(node.outputs, outputs, strict=False))

    def _copy_of(self, value: Guarded, branches: Branches) -> Guarded:
        """Copy the value, so that the copy can take the merge's name."""
        is_list = isinstance(value.variable.spec, TensorListSpec)
        copy = catalogue.ops.CloneList if is_list else catalogue.ops.Identity
        with branches.within(value.guard, [value.variable]):
            return Guarded(copy(value.variable).output_variable(), value.guard)

    def _outputs(
        self, node: FlatNode, inputs: list[Variable], guard: Guard, branches: Branches
    ) -> list[Guarded]:
        if node.role == "switch":
            x, predicate = inputs
            while predicate.op is not None and type(predicate.op) is catalogue.ops.Identity:
                predicate = predicate.op.arguments["x"]
            return [
                Guarded(x, combined_guard([guard, ((predicate, side),)])) for side in (False, True)
            ]
        if node.role != "op":
            return [Guarded(inputs[0], guard)]
        with branches.within(guard, inputs):
            return [Guarded(output, guard) for output in node.build(inputs)]

    def _origin(self, key: Key) -> Key:
        """The key of a loop's condition, looking through a loop_cond node."""
        maker = self._makers.get(key)
        return maker.inputs[0] if maker is not None and maker.role == "loop_cond" else key

    def _build_loop(self, nodes: Sequence[FlatNode], frame: Frame, outer: Branches) -> None:
        own = [node for node in nodes if self._homes[node] == frame]
        enters = [node for node in own if node.role == "enter"]
        exits = [node for node in own if node.role == "exit"]
        merges = {node.outputs[0]: node for node in own if self._back_edge(node) is not None}
        switches = [node for node in own if node.role == "switch" and node.inputs[0] in merges]
        # The condition's own branches may switch on a loop variable too, but lead to no exit.
        leaving = {node.inputs[0] for node in exits}
        lead = next((node for node in switches if node.outputs[0] in leaving), None)
        if lead is None:
            raise GraphError(f"the loop {frame[-1]!r} lacks a merge, or a switch before its exit")
        test = self._origin(lead.inputs[1])
        switches = [
            node
            for node in own
            if node.role == "switch" and self._origin(node.inputs[1]) == test
            if node.outputs[0] in leaving or node.outputs[0] not in self._read
        ]
        exited = {node.outputs[0]: node.inputs[0] for node in switches if node.inputs[0] in merges}
        if not leaving <= exited.keys():
            raise GraphError(f"the loop {frame[-1]!r} has an exit that is no loop variable's")

        for node in enters:
            self._build_node(node, outer)
        guard = combined_guard(self.values[node.outputs[0]].guard for node in enters)
        starts = [self.values[self._forward_inputs(node)[0]].variable for node in merges.values()]
        passing = {
            node: FlatNode("loop_cond", node.inputs[:1], node.outputs[1:]) for node in switches
        }
        for switch, stand_in in passing.items():
            self._homes[stand_in] = frame
            self._makers |= dict.fromkeys(switch.outputs[1:], stand_in)
        done = {*enters, *exits, *merges.values()}
        body = [passing.get(node, node) for node in nodes if node not in done]

        def trip(variables: Sequence[Variable]) -> list[Variable]:
            for key, variable in zip(merges, variables, strict=True):
                self.values[key] = Guarded(variable, guard)
            self.build(body, frame, Branches(self._program, guard))
            following = [self.values[self._back_edge(node)].variable for node in merges.values()]
            return [as_predicate(self.values[test].variable), *following]

        outside = {key for node in nodes for key in node.inputs if key in self.values}
        with outer.within(guard, [self.values[key].variable for key in outside]):
            outputs = control_flow.loose_loop(self._program, starts, trip, frame).outputs
        finals = dict(zip(merges, outputs, strict=True))
        for node in exits:
            self.values[node.outputs[0]] = Guarded(finals[exited[node.inputs[0]]], guard)
        for switch in switches:  # an outer loop may be built again
            self._makers |= dict.fromkeys(switch.outputs, switch)
