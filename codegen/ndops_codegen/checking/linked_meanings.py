"""Which of the catalogue's parameters each argument of a linked op stands for.

ND4J's file was scraped from C++, so a name may be attached to a slot that the op never reads, or
to another parameter's slot. If name and slot disagree, the name wins.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping

from ..model import Meaning, Op, Parameter, Role, Slot, SlotKind, ValueKind
from ..problems import Report, did_you_mean
from ..reading.node import Node
from ..reading.proto import SCHEMA_FOLDER
from ..reading.sources import read_sources


@functools.cache
def known_patches() -> dict[str, Node]:
    """Our corrections to ND4J's own schema file, from schema/nd4j.pbtxt, by op name."""
    (file,) = read_sources([SCHEMA_FOLDER / "nd4j.pbtxt"], Report())
    return {patch.text("name"): patch for patch in file.all("patch")}


def meaning_of(parameter: Parameter, target: Op, report: Report) -> Meaning:
    readers = {slot: reader for slot in parameter.slots if (reader := target.argument_at(slot))}
    by_name = target.parameters_by_name
    stated = parameter.meaning
    if stated and stated.role == Role.SLOT:
        return stated
    if stated and stated.target and stated.target not in by_name:
        hint = did_you_mean(stated.target, by_name)
        message = f"{target.name}: means names none of its parameters: {stated.target!r}{hint}"
        report.add(parameter.place, "unknown-reference", message)
    meant = by_name.get(stated.target) if stated else None
    meant = meant or _namesake(parameter, target)
    if meant is None and not readers:
        return Meaning(_role_of_unread(parameter, target))
    if meant and (not readers or (stated and stated.target) or _leads_elsewhere(readers, meant)):
        # Inputs keep their places, since a call may give them by position.
        keeps_place = bool(readers) and parameter.is_tensor
        return Meaning(Role.VALUE, meant.name, by_name=not keeps_place)
    # If one name stands on an input's slot and on an option's, the option is more often meant.
    slot = min(readers, key=lambda slot: slot.kind == SlotKind.INPUTS)
    reader = readers[slot]
    is_inverted = _is_inverted(parameter, reader)
    if slot == reader.flag:
        meaning = Meaning(Role.FLAG, reader.name)
    elif reader.implied:
        meaning = Meaning(Role.NOT_IN_PLACE if parameter.name == "in_place" else Role.IMPLIED)
    else:
        meaning = Meaning(Role.VALUE, reader.name, _part(slot, reader), is_inverted=is_inverted)
    # A misnamed input is not refused, since a call may pass it by position without using the name.
    is_refused = bool(stated and stated.is_misnomer) and parameter.input_index is None
    return meaning._replace(is_misnomer=is_refused or meaning.is_inverted)


def _leads_elsewhere(readers: Mapping[Slot, Parameter], meant: Parameter) -> bool:
    return any(reader is not meant or _part(slot, reader) for slot, reader in readers.items())


def _namesake(parameter: Parameter, target: Op) -> Parameter | None:
    """The catalogue's parameter of this name, unless one is a tensor and the other cannot be."""
    names = (
        ("dtype", "data_type") if parameter.name in ("dtype", "data_type") else (parameter.name,)
    )
    found = next((other for other in target.parameters if other.name in names), None)
    if found and not found.kind.is_option and parameter.input_index is None:
        return None
    return found


def _role_of_unread(parameter: Parameter, target: Op) -> Role:
    gives_tensors = target.outputs and not target.outputs[0].is_tensor_list
    if parameter.name in ("dtype", "data_type") and gives_tensors:
        return Role.RESULT_DTYPE
    return Role.NOT_IN_PLACE if parameter.name == "in_place" else Role.UNREAD


def _part(slot: Slot, reader: Parameter) -> int | None:
    """Which of the reader's values the slot holds, if it holds just one of them."""
    if slot.kind == SlotKind.INPUTS or not (reader.width or reader.many):
        return None
    return slot.at - next(own.at for own in reader.slots if own.kind == slot.kind)


def _is_inverted(parameter: Parameter, reader: Parameter) -> bool:
    """Whether the name belies the slot, as `isNCHW` does on a slot in which 1 means NHWC."""
    is_switch = reader.kind == ValueKind.INTEGER and len(reader.choices) == 2
    return is_switch and parameter.name == f"is_{reader.choices[0].lower()}"
