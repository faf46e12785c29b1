"""A graph as flat lists, so that copying and pickling a long chain needs no recursion."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from ..errors import GraphError
from ..formats.flat_steps import Link, Rebuilder, steps, values_of
from ..formats.model import Model
from ..ir.local_file_names import LocalText
from ..ir.nodes import Node, Origin
from ..ir.program import Program
from ..ir.structural_ops import Cond, While
from ..ir.training_roles import roles_of, set_roles
from ..ir.variable import Variable, map_leaves, stored_array
from ..ops import op as ops
from ..ops import registry
from ..ops.op import Op
from ..signature.nd4j_conventions import FORMAT_VERSION
from ..stored.changed_definitions import check_unchanged
from ..training.progress import as_lists, from_lists, progress_of
from ..values.specs import with_shape


def to_flat_lists(model: Model) -> dict[str, Any]:
    program = model.program

    def linked(value: object) -> Any:
        return map_leaves(
            value,
            lambda variable: Link(variable.serial) if variable.program is program else variable,
        )

    def described(op: Op) -> tuple[object, ...]:
        return registry.reference(type(op)), *linked((ops.arguments_of(op), ops.state_of(op)))

    @functools.cache
    def file_text(file: str) -> str:
        return LocalText(file, [file])

    def listed(node: Node) -> tuple[object, ...]:
        call = None if node.call is node.op else described(node.call)
        origin = node.origin and (file_text(node.origin.file), node.origin.line)
        return "node", linked(node.outputs), described(node.op), call, origin, node.source

    with program.lock:
        if program.block is not program.top:
            raise GraphError("a graph cannot be copied while a branch or a loop is being built")
        return {
            "format": FORMAT_VERSION,
            "values": {
                value.serial: (
                    value.kind,
                    value.name,
                    program.is_named(value),
                    value.spec if value.spec.value is None else with_shape(value.spec, value.shape),
                    stored_array(value),
                    value.spec.value is None,
                )
                for value in values_of(program)
            },
            "steps": [
                listed(step)
                if isinstance(step, Node)
                else (step[0], linked(step[1].parameters if step[0] == "open" else step[1].results))
                for step in steps(program.top)
            ],
            "losses": linked(program.losses),
            "roles": linked(roles_of(program)),
            "progress": linked(as_lists(progress_of(program), program.state.arrays)),
            "counters": (program.seed, program.draws, program.serial, program.suffixes),
            "leftovers": model.leftovers,
            "optimizes": program.optimizes,
        }


def from_flat_lists(flat: dict[str, Any]) -> Model:
    if flat["format"] > FORMAT_VERSION:
        raise GraphError("this graph was pickled by a newer ndops; upgrade to load it")
    program = Program(flat["counters"][0])
    with program.hiding(), program.with_origin(None):
        if flat["format"] == 1:
            from ..stored import format_1_pickles

            leftovers = format_1_pickles.rebuild(program, flat)
        else:
            _Restorer(program, flat["values"], flat["format"]).take(flat["steps"])
            set_roles(program, _with_variables(program, flat["roles"]))
            leftovers = flat["leftovers"]
    _, program.draws, serial, program.suffixes = flat["counters"]
    program.serial = max(program.serial, serial) if flat["format"] == 1 else serial
    if flat["format"] == 2:
        _number_added_nodes(program)
    program.optimizes = flat.get("optimizes", True)
    program.losses = _with_variables(program, flat["losses"])
    if "progress" in flat:
        progress = from_lists(_with_variables(program, flat["progress"]), program.state.arrays)
    else:  # formats 1 and 2
        states = dict(_with_variables(program, flat["optimizer_states"]))
        progress = flat["training"]._replace(states=states)
    program.state = program.state._replace(progress=progress)
    return Model(program, leftovers)


def _number_added_nodes(program: Program) -> None:
    """Give new serials to the nodes that loading added, such as casts that keep old dtypes."""
    for value in values_of(program):
        if program.restored.get(value.serial) is not value:
            value.serial = program.serial = program.serial + 1


def _with_variables(program: Program, value: object) -> Any:
    """`value` with each Link in it replaced by the Variable that it stands for."""
    return map_leaves(value, lambda link: program.restored[link.serial], Link)


class _Restorer:
    def __init__(self, program: Program, values: dict[int, Any], version: int) -> None:
        self._program, self._values, self._version = program, values, version
        self._states: list[tuple[Op, dict[str, object]]] = []
        for serial, (kind, name, _, spec, array, may_change) in values.items():
            if array is not None:
                self._note([Link(serial)], [program.leaf(kind, name, array, may_change)])
            elif kind == "placeholder":
                self._note([Link(serial)], [program.value(kind, name, spec, program.top)])

    def _note(self, links: Sequence[Link], variables: Sequence[Variable]) -> None:
        for (serial,), variable in zip(links, variables, strict=True):
            _, variable.label, is_named, *_ = self._values[serial]
            variable.serial, self._program.restored[serial] = serial, variable
            if is_named:
                self._program.names[variable.name] = variable

    def _op(self, reference: object, arguments: object, state: dict[str, object]) -> Op:
        cls = registry.dereference(reference)
        stored = _with_variables(self._program, arguments)
        check_unchanged(cls, stored, self._version)
        op = ops.from_checked_arguments(cls, ops.unpickled_arguments(cls, stored, self._version))
        self._states.append((op, state))
        return op

    def take(self, listed: Sequence[tuple[Any, ...]]) -> None:
        program, rebuilder = self._program, Rebuilder(self._program)
        for kind, links, *rest in listed:
            specs = [self._values[link.serial][3] for link in links]
            if kind == "open":
                self._note(links, rebuilder.open(specs or None))
            elif kind == "close":
                rebuilder.close(_with_variables(program, links))
            else:
                described, call, origin, source = rest
                op = self._op(*described)
                if isinstance(op, (Cond, While)):
                    node = rebuilder.add_flow(op)
                else:
                    node = program.add(op, specs, call and self._op(*call))
                node.origin, node.source = origin and Origin(*origin), source
                self._note(links, node.outputs)
        for op, state in self._states:  # last, since it may hold any of the graph's Variables
            for name, value in _with_variables(program, state).items():
                object.__setattr__(op, name, value)
