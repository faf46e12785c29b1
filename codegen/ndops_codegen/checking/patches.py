"""Apply `patch` blocks to the ops that they name, before those ops are checked."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from .. import naming
from ..problems import Report, did_you_mean
from ..reading.node import Node
from .arguments import DEFAULT_FIELDS, checked_name, slot_kind_of

_KEYS = ("name", "argDescriptor")
_INPUT_FIELDS = ("gradient", "dtypes", "operand", "flagSlot")


def patches_by_op(files: Sequence[Node], report: Report) -> dict[str, list[Node]]:
    names = {node.text("name") for file in files for node in file.all("opList")}
    found: dict[str, list[Node]] = {}
    for patch in (patch for file in files for patch in file.all("patch")):
        name = checked_name(patch, "patch", report)
        if name and name not in names:
            message = f"there is no op {name!r} to patch{did_you_mean(name, names)}"
            report.add(patch.at("name"), "unknown-reference", message)
        found.setdefault(name, []).append(patch)
    return found


def patched(op: Node, arguments: Sequence[Node], patches: Sequence[Node], report: Report) -> Node:
    """A copy of `op` with these arguments, and with all that the patches set."""
    name = op.text("name")
    changes: dict[Node, list[Node]] = {argument: [] for argument in arguments}
    for change in (change for patch in patches for change in patch.all("argDescriptor")):
        for argument in _named_by(change, name, arguments, report):
            changes[argument].append(change)
    result = _overlaid(op, patches, name, report)
    result.values["argDescriptor"] = [
        _overlaid(argument, changes[argument], f"{name}: {argument.text('name')}", report)
        for argument in arguments
    ]
    return result


def with_fallback_patch(arguments: Sequence[Node], patch: Node) -> list[Node]:
    """Fill in the arguments' unset fields from `patch`. Their own fields always win."""
    known = {argument: argument for argument in arguments}
    for change in patch.all("argDescriptor"):
        for argument in _named_by(change, "", arguments, Report()):
            has_default = DEFAULT_FIELDS.keys() & argument.values.keys()
            if not (has_default and DEFAULT_FIELDS.keys() & change.values.keys()):
                known[argument] = copy = Node(argument.place)
                copy.values, copy.places = change.values | argument.values, argument.places
    return list(known.values())


def _named_by(change: Node, op_name: str, arguments: Sequence[Node], report: Report) -> list[Node]:
    """Find the arguments to patch. If several have the name, the fields that it sets decide."""
    name = checked_name(change, "argument", report)
    found = [argument for argument in arguments if argument.text("name") == name] or [
        argument for argument in arguments if naming.parameter_name(argument.text("name")) == name
    ]
    if name and not found:
        hint = did_you_mean(name, {argument.text("name") for argument in arguments})
        message = f"{op_name} has no argument {name!r} to patch{hint}"
        report.add(change.at("name"), "unknown-reference", message)
    lists: Collection[object] = ()
    if "argType" in change:
        lists = [slot_kind_of(change)]
    elif any(field in change for field in _INPUT_FIELDS):
        lists = ["inputs"]
    elif "definition" in change:
        lists = ["outputs"]
    elif fields := DEFAULT_FIELDS.keys() & change.values.keys():
        lists = [DEFAULT_FIELDS[field] for field in fields]
    return [argument for argument in found if slot_kind_of(argument) in lists] or found


def _overlaid(base: Node, changes: Sequence[Node], subject: str, report: Report) -> Node:
    result = Node(base.place)
    result.values, result.places = dict(base.values), dict(base.places)
    if any(DEFAULT_FIELDS.keys() & change.values.keys() for change in changes):
        result.values = {key: base.get(key) for key in base.values if key not in DEFAULT_FIELDS}
    setters: dict[str, Node] = {}
    for change in changes:
        for field in change.values.keys() - _KEYS:
            # The order of files means nothing, so no patch can win over another.
            first = setters.setdefault(field, change)
            if first.get(field) != change.get(field):
                message = f"{subject}: {field} is already patched at {first.at(field)}"
                report.add(change.at(field), "duplicate-op", message)
            result.values[field] = change.get(field)
            result.places |= {
                key: at for key, at in change.places.items() if key.split()[0] == field
            }
    return result
