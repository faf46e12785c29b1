"""How the names, parameters and results of two schemas differ."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ..model import Op, Package, Parameter, ValueKind
from ..problems import Place
from ..rendering import type_hints
from ..rendering.layout import flat, literal
from ..rendering.type_tree import Basic, in_docs, members
from .behaviour import Change, behaviour_changes, foreign_name_changes
from .contracts import contract_changes
from .values import KINDS_TAKEN, value_changes


class Impact(enum.StrEnum):
    BREAKING = "breaking"
    VALUES = "changes values"
    HARMLESS = "harmless"


class Difference(NamedTuple):
    place: Place
    subject: str
    message: str
    remedy: str = ""
    """How to keep callers working. A change counts as breaking if it has a remedy."""
    changes_values: bool = False

    @property
    def impact(self) -> Impact:
        if self.changes_values:
            return Impact.VALUES
        return Impact.BREAKING if self.remedy else Impact.HARMLESS


_KEEP = 'keep it, and mark it deprecated: "Use ... instead."'
_KEEP_DEPRECATED = "it was deprecated; keep it until a release that may break callers"
_KEEP_VALUES = "restore it, or tell your users that results change"


def differences(old: Package, new: Package) -> list[Difference]:
    found = []
    # Formulas are compared as if each renamed parameter had been given its formerName.
    before = {new.by_name[op.name].name: op for op in old.ops if op.name in new.by_name}
    as_renamed = (_with_former_names(before.get(op.name, op), op) for op in new.ops)
    other_values = value_changes(old, replace(new, ops=tuple(as_renamed)))
    successors = {op.name: new.by_name.get(op.name) for op in old.ops}
    kept = {op.name for op in successors.values() if op}
    added = [op for op in new.ops if op.name not in kept]
    for op in old.ops:
        successor = successors[op.name]
        if successor is None:
            changes = [_removal(op, added)]
        else:
            changes = [*_op_changes(op, successor), *foreign_name_changes(op, successor, new)]
        place = (successor or op).place
        found += [Difference(place, op.path, *change) for change in changes]
        found += [
            Difference(place, op.path, message, _KEEP_VALUES, changes_values=True)
            for message in (other_values[successor.name] if successor else ())
        ]
    found += [Difference(op.place, op.path, "op added") for op in added]
    return [*found, *_config_changes(old, new), *_dependency_changes(old, new)]


def _keep(removed: Op | Parameter) -> str:
    return _KEEP if removed.deprecated is None else _KEEP_DEPRECATED


def _removal(op: Op, added: list[Op]) -> Change:
    def interface(candidate: Op) -> object:
        return [(parameter.name, parameter.slots) for parameter in candidate.parameters]

    twins = [other for other in added if interface(other) == interface(op)]
    if len(twins) != 1:
        return "op removed", _keep(op)
    return (
        f"op removed, or renamed to {twins[0].name}",
        f"give {twins[0].name} {_former(op, twins[0])}",
    )


def _former(old: Op, new: Op, name: str = "") -> str:
    moved = f"{old.namespace}." if old.namespace != new.namespace else ""
    return f"formerName: {flat(literal(moved + (name or old.name)))}"


def _op_changes(old: Op, new: Op) -> Iterator[Change]:
    yield from _name_changes(old, new)
    yield from _parameter_changes(old, new)
    yield from _result_changes(old, new)
    as_renamed = _with_former_names(old, new)
    yield from contract_changes(old, as_renamed)
    yield from behaviour_changes(old, as_renamed)
    if new.deprecated is not None and old.deprecated is None:
        yield "op deprecated", ""
    if _docs(old) != _docs(new):
        yield "docs changed", ""


def _docs(op: Op) -> object:
    """The schema's own words; a linked op's parameters borrow the catalogue's."""
    own = {parameter.doc for parameter in op.parameters} | {output.doc for output in op.outputs}
    return op.doc, op.example, set() if op.link else own - {""}


def _result_changes(old: Op, new: Op) -> Iterator[Change]:
    if _result(old) == _result(new):
        return
    message = f"result changed from {_result(old)} to {_result(new)}"
    pairs = list(zip(old.outputs, new.outputs, strict=False))
    renamed = replace(old, outputs=tuple(was._replace(name=now.name) for was, now in pairs))
    if len(old.outputs) != len(new.outputs) or _result(renamed) != _result(new):
        yield message, "restore the outputs, and add a new op"
        return
    remedies = [
        "restore the order of the outputs"
        if any(was.name == other.name for other in new.outputs)
        else f'give {now.schema_name} formerName: "{was.name}"'
        for was, now in pairs
        if was.name not in (now.name, *now.former_names)
    ]
    if remedies:
        yield message, "; ".join(dict.fromkeys(remedies))
    else:
        yield f"{message}; the former names still work", ""


def _result(op: Op) -> str:
    if not op.result_name:
        return in_docs(type_hints.result_type(op))
    names = [f"{output.name}?" if output.optional else output.name for output in op.outputs]
    return f"{op.result_name}({', '.join(names)})"


def _name_changes(old: Op, new: Op) -> Iterator[Change]:
    def names(op: Op) -> set[str]:
        return {op.name, *op.aliases, *(former.name for former in op.former_names)}

    def paths(op: Op) -> set[str]:
        return {
            op.path,
            *(f"{former.namespace}.{former.function_name}" for former in op.former_names),
        }

    def classes(op: Op) -> set[str]:
        return {op.class_name, *(former.class_name for former in op.former_names)}

    if old.path not in paths(new):
        yield f"function is now {new.path}", f"give the op {_former(old, new, old.function_name)}"
    elif old.path != new.path:
        yield f"function is now {new.path}; the former name still works", ""
    if old.class_name not in classes(new):
        yield (
            f"class ops.{old.class_name} is now ops.{new.class_name}",
            f"give the op {_former(old, new, old.class_name)}",
        )
    for name in sorted(names(old) - names(new)):
        yield f"the name {name} no longer finds the op", "keep it as an alias or a formerName"
    for path in sorted(paths(old) - paths(new) - {old.path}):
        yield f"the former name {path} is gone", f'keep formerName: "{path}"'
    for alias in sorted(set(new.aliases) - names(old)):
        yield f"alias {alias} added", ""


def _by_any_name(op: Op) -> dict[str, Parameter]:
    return {name: one for one in op.parameters for name in (*one.former_names, one.name)}


def _unmarked_renames(old: Op, new: Op) -> dict[str, Parameter]:
    """For each parameter that is gone, the new one that has taken its slots."""
    by_name = _by_any_name(new)
    kept = {by_name[one.name].name for one in old.parameters if one.name in by_name}
    added = {one.slots: one for one in new.parameters if one.name not in kept and one.schema_name}
    return {
        one.name: added[one.slots]
        for one in old.parameters
        if one.name not in by_name and one.slots in added and one.schema_name
    }


def _with_former_names(old: Op, new: Op) -> Op:
    former = {now.name: was for was, now in _unmarked_renames(old, new).items()}
    parameters = (
        one._replace(former_names=(*one.former_names, former[one.name]))
        if one.name in former
        else one
        for one in new.parameters
    )
    return replace(new, parameters=tuple(parameters)) if former else new


def _parameter_changes(old: Op, new: Op) -> Iterator[Change]:
    by_name, renames = _by_any_name(new), _unmarked_renames(old, new)
    successors = set()
    for before in old.parameters:
        after = by_name.get(before.name) or renames.get(before.name)
        if after is None:
            yield f"parameter {before.name} removed", _remedy_for(before, _keep(before))
            continue
        successors.add(after.name)
        if before.name in renames:
            yield (
                f"parameter {before.name} renamed to {after.name}",
                f"give {after.schema_name} formerName: {flat(literal(before.schema_name))}",
            )
        elif after.name != before.name:
            yield (
                f"parameter {before.name} renamed to {after.name}; the former name still works",
                "",
            )
        for message, remedy in _one_parameter(before, old, after, new):
            yield f"parameter {after.name}: {message}", remedy and _remedy_for(before, remedy)
    for parameter in new.parameters:
        if parameter.name not in successors and parameter.required:
            yield (
                f"new required parameter {parameter.name}",
                "give it a default, or argOptional: true",
            )
        elif parameter.name not in successors:
            yield f"new optional parameter {parameter.name}", ""


def _remedy_for(parameter: Parameter, usual: str) -> str:
    """A parameter that the generator added has no block in the schema to mend."""
    if parameter.kind == ValueKind.SEED:
        return "restore random: true, and the seed's slot if it had one"
    if parameter.schema_name:
        return usual
    return "it reaches the slots that the schema leaves out, so declare the same ones as before"


def _position(parameter: Parameter, op: Op) -> int | None:
    return None if parameter.is_keyword_only else op.parameters.index(parameter)


def _types(parameter: Parameter, op: Op) -> list[str]:
    accepted = members(type_hints.accepted_type(parameter, op))
    types = [in_docs(member) for member in accepted if member != Basic.NONE]
    if parameter.choices:
        types = [*map(repr, filter(None, parameter.choices)), *types[1:]]
    return [*types, f"{parameter.width} values"] if parameter.width else types


def _one_parameter(before: Parameter, old: Op, after: Parameter, new: Op) -> Iterator[Change]:
    replace_it = "restore it, and add a new parameter; mark the old one deprecated"
    old_types, new_types = _types(before, old), _types(after, new)
    if old_types != new_types:
        is_wider = set(old_types) <= set(new_types) and before.width == after.width
        yield (
            f"type changed from {' | '.join(old_types)} to {' | '.join(new_types)}",
            "" if is_wider else replace_it,
        )
    if before.dtypes != after.dtypes:
        is_wider = KINDS_TAKEN[before.dtypes].keys() <= KINDS_TAKEN[after.dtypes].keys()
        yield (
            f"dtypes changed from {before.dtypes} to {after.dtypes}",
            "" if is_wider else replace_it,
        )
    if before.operand != after.operand:
        yield "operand changed, so inputs of mixed dtypes may give another dtype", ""
    if not (before.states_slot or old.is_catalogue_or_linked):
        pass  # the generator chose its slot, and callers and files refer to it by name
    elif before.slots != after.slots or before.flag != after.flag:
        is_wider = set(before.slots) < set(after.slots) and before.flag == after.flag
        slots = [" or ".join(map(str, side.slots)) or "none" for side in (before, after)]
        yield f"slot changed from {slots[0]} to {slots[1]}", "" if is_wider else "restore the slot"
    elif any(
        name and name in after.choices and after.choices.index(name) != at
        for at, name in enumerate(before.choices)
    ):
        yield (
            "its choices have other codes in the slot",
            "restore their order, and add new ones last",
        )
    if before.required != after.required:
        yield (
            f"now {'required' if after.required else 'optional'}",
            "restore its default" if after.required else "",
        )
    was, now = _position(before, old), _position(after, new)
    if was is not None and was != now and not before.is_variadic:
        place = "keyword-only" if now is None else f"argument {now + 1}"
        yield f"was argument {was + 1}, and is now {place}", _order_remedy(before, old, after, new)
    elif was is None and now is not None and not after.required:
        yield "may now be given by position", ""
    for name in sorted(set(before.former_names) - {after.name, *after.former_names}):
        yield f"the former name {name} is gone", f'keep formerName: "{name}"'
    if after.deprecated is not None and before.deprecated is None:
        yield "deprecated", ""


def _order_remedy(before: Parameter, old: Op, after: Parameter, new: Op) -> str:
    if after.is_keyword_only:
        return "give it positional: true"
    was_required = {parameter.name for parameter in old.parameters if parameter.required}
    relaxed = [one.name for one in new.parameters if one.name in was_required and not one.required]
    if relaxed:
        return (
            f"a parameter with a default follows the required ones, so keep {relaxed[0]} required, "
            "or give those after it defaults and positional: true"
        )
    if after.required and not before.required:
        return "restore its default"
    return "restore the order, and add new positional parameters last"


def _dependency_changes(old: Package, new: Package) -> Iterator[Difference]:
    place = Place(new.ops[0].place.file)
    for name in sorted(new.dependencies.keys() - old.dependencies.keys()):
        remedy = f"make your distribution require {name}, so that it is installed too"
        yield Difference(place, name, "new dependency", remedy)
    for name in sorted(old.dependencies.keys() - new.dependencies.keys()):
        yield Difference(place, name, "dependency removed")


def _config_changes(old: Package, new: Package) -> Iterator[Difference]:
    def keys(package: Package) -> dict[str, set[str]]:
        return {
            f"{config.namespace}.{config.name}": {key.name for key in config.parameters}
            for config in package.configs
        }

    before, after, place = keys(old), keys(new), Place(new.ops[0].place.file)
    for path in sorted(before.keys() | after.keys()):
        if path not in after:
            yield Difference(place, path, "config removed", "keep it")
        elif path not in before:
            yield Difference(place, path, "config added")
        else:
            for key in sorted(before[path] - after[path]):
                yield Difference(place, path, f"the config has lost its key {key}", "keep it")
