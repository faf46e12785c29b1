"""Build a graph from the flat nodes of a file that Java wrote, or of a file in format 1."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, get_args

from ...errors import OpError
from ...ir.branch_values import visible
from ...ir.program import Program
from ...ir.variable import Variable
from ...values import dtypes
from ...values.specs import TensorSpec
from ..switch_merge import FlatNode, Key, Role, branch_constant, build_flat_graph
from .arrays import read_array
from .named_arguments import variable_names_in
from .ndops_record import CustomOps, Json, add_described
from .nodes_from_java import JavaNode, add_java_node, class_named
from .properties import properties_of
from .tables import LOGIC, VARIABLE_KINDS, Damaged, Record, numbers_in

_FLOW_ROLES: dict[str, Role] = {role: role for role in get_args(Role) if role != "op"}


def _pair(record: Record) -> tuple[int, int]:
    return record["first"], record["second"]


def read_flat(
    program: Program, file: Record, own: Json, custom: CustomOps
) -> tuple[dict[str, Variable], set[str]]:
    """Return the values by name, and the names of the switches, enters and the like."""
    reader = _Reader(program, file, own, custom)
    values = build_flat_graph(program, reader.nodes, reader.leaves)
    return {name: values[name] for name in reader.declared if name in values}, reader.plumbing


class _Reader:
    def __init__(self, program: Program, file: Record, own: Json, custom: CustomOps) -> None:
        self._program, self._own, self._custom = program, own, custom
        entries = sorted(file["variables"], key=lambda entry: _pair(entry["id"]))
        self.declared = {entry["name"]: entry for entry in entries}
        if len(self.declared) < len(entries):
            raise Damaged("two of its variables have one name")
        self._names = {_pair(entry["id"]): entry["name"] for entry in entries}
        self.leaves: dict[Key, Variable] = {}
        self.nodes: list[FlatNode] = []
        self.plumbing: set[str] = set()
        for name, entry in self.declared.items():
            if VARIABLE_KINDS[entry["variabletype"]] != "output":
                self._add_leaf(name, entry)
        hidden = set(own.get("hidden", ()))
        for record in sorted(file["nodes"], key=lambda record: record["id"]):
            outputs = [
                self._names[record["id"], at] for at in range(len(record.get("outputNames", ())))
            ]
            # Format 1 has casts that only Java needs, and describes the ops that read them.
            is_for_java = outputs and outputs[0] in hidden and record.get("opName") == "cast"
            if outputs and not (is_for_java and outputs[0] not in own.get("ops", ())):
                self.nodes.append(self._flat_node(record, outputs))

    def _add_leaf(self, name: str, entry: Record) -> None:
        kind: Any = VARIABLE_KINDS[entry["variabletype"]]
        if kind == "placeholder":
            sizes = numbers_in(entry, "shape")
            if min(sizes, default=0) < -1:
                raise Damaged(f"the placeholder {name!r} has a negative size")
            # Java writes no shape both for a scalar and for an unknown rank.
            is_known = sizes or name in self._own.get("scalars", ())
            shape = tuple(None if size == -1 else size for size in sizes) if is_known else None
            spec = TensorSpec(shape, dtypes.from_code(entry["dtype"]))
            leaf = self._program.value(kind, name, spec, self._program.top)
        else:
            leaf = self._program.leaf(kind, name, read_array(entry["ndarray"], bool(self._own)))
        after = [other for other in entry.get("controlDeps", ()) if other in self.declared]
        if after and kind == "constant":
            self.nodes.append(branch_constant(name, leaf, after))
        else:
            self.leaves[name] = leaf

    def _flat_node(self, record: Record, outputs: list[str]) -> FlatNode:
        described = self._own.get("ops", {}).get(outputs[0])
        if described is not None and ("id" in described or class_named(described["op"])):
            names = list(dict.fromkeys(variable_names_in(described)))
            build = functools.partial(self._add_described, described, names, outputs)
            return FlatNode("op", names, outputs, build)
        inputs = [self._names[_pair(pair)] for pair in record.get("inputPaired", ())]
        role = _FLOW_ROLES.get(record.get("opName", "")) if record["opType"] == LOGIC else None
        if role is None:
            build = functools.partial(self._add_java_node, record, outputs)
            return FlatNode("op", inputs, outputs, build)
        if role not in ("merge", "exit"):
            self.plumbing.update(outputs)
        frame = (properties_of(record).get("frameName") or record.get("extraStrings") or [""])[0]
        return FlatNode(role, inputs, outputs, frame=frame)

    def _add_java_node(
        self, record: Record, outputs: Sequence[str], inputs: list[Variable]
    ) -> Sequence[Variable]:
        codes = [self.declared[name]["dtype"] for name in outputs]
        return add_java_node(self._program, JavaNode(record, inputs, codes))

    def _add_described(
        self, described: Json, names: Sequence[str], outputs: Sequence[str], inputs: list[Variable]
    ) -> Sequence[Variable]:
        values = dict(zip(names, map(visible, inputs), strict=True))
        specs = [
            TensorSpec(None, dtypes.from_code(self.declared[name]["dtype"])) for name in outputs
        ]
        try:
            made = add_described(self._program, described, values, self._custom, specs, version=1)
        except OpError as error:
            raise type(error)(f"node {outputs[0]!r}: {error}") from None
        if len(made) < len(outputs):
            raise Damaged(f"node {outputs[0]!r} has more outputs than its op")
        return made
