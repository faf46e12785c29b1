"""Find the calls of a linked op that are only the catalogue's under other names.

Such a call gives plain values, to parameters whose slots are sure to lead where their names say.
The generated function hands it straight on, and leaves any other call to the runtime's slots.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..model import Op, Parameter, Role, Slot, SlotKind, ValueKind

_ANY_LIST = set(SlotKind)
_FAITHFUL_LISTS = {
    ValueKind.TENSOR: {SlotKind.INPUTS},
    ValueKind.TENSOR_LIST: {SlotKind.INPUTS},
    ValueKind.INTEGER: {SlotKind.INPUTS, SlotKind.I_ARGS, SlotKind.T_ARGS},
    ValueKind.SEED: {SlotKind.INPUTS, SlotKind.I_ARGS},
    ValueKind.REAL: {SlotKind.INPUTS, SlotKind.T_ARGS},
    ValueKind.SCALAR: {SlotKind.INPUTS, SlotKind.T_ARGS},
    ValueKind.TEXT: {SlotKind.S_ARGS},
    ValueKind.BOOLEAN: _ANY_LIST,
    ValueKind.DTYPE: {SlotKind.D_ARGS, SlotKind.I_ARGS},
}
"""The lists whose slots give back every plain value of a kind."""


class Renamed(NamedTuple):
    """One of the catalogue's arguments, and the linked op's parameters that give it."""

    meant: Parameter
    names: Sequence[Parameter]
    """Each gives all of it. A call sets one at most, and the others are then None."""
    parts: Sequence[Parameter] = ()
    """Together they give it too, as `s_h` and `s_w` give `stride`."""

    @property
    def givers(self) -> list[Parameter]:
        return [*self.names, *self.parts]


class Renaming(NamedTuple):
    arguments: list[Renamed]
    unused: list[Parameter]
    """The call must leave these at their defaults."""


def renaming_of(op: Op, target: Op) -> Renaming | None:
    """None if no call is sure to be a mere renaming."""
    if target.custom_slots:  # only the runtime's decoder knows where such slots lead
        return None
    sure: dict[str, list[Parameter]] = {}
    for parameter in op.parameters:
        if (meant_name := parameter.means) and _is_sure(parameter, op, target):
            sure.setdefault(meant_name, []).append(parameter)
    arguments = []
    for meant in target.parameters:
        renamed = _renamed(meant, sure.get(meant.name, ()))
        if renamed.givers:
            arguments.append(renamed)
        elif meant.required:
            return None
    used = {giver.name for renamed in arguments for giver in renamed.givers}
    unused = [parameter for parameter in op.parameters if parameter.name not in used]
    has_rival_defaults = any(
        len(givers) > 1 and sum(giver.default is not None for giver in givers) > 1
        for givers in sure.values()
    )
    if has_rival_defaults or not all(map(_says_nothing_unasked, unused)):
        return None
    return Renaming(arguments, unused)


def _says_nothing_unasked(parameter: Parameter) -> bool:
    if parameter.meaning and parameter.meaning.role == Role.NOT_IN_PLACE:
        return not parameter.default
    return not parameter.required and parameter.shown_default is None


def _renamed(meant: Parameter, givers: Sequence[Parameter]) -> Renamed:
    names = [giver for giver in givers if giver.says_all_of_its_meaning]
    # Two names of a tensor are no rivals: they fill two slots.
    if not meant.kind.is_option or len(names) == len(givers) == 1:
        return Renamed(meant, names[:1])
    names.sort(key=lambda giver: bool(giver.slots))
    parts = sorted((giver for giver in givers if giver not in names), key=_part)
    is_whole = list(map(_part, parts)) == list(range(meant.width)) and not meant.is_nullable
    return Renamed(meant, names, parts if is_whole else ())


def _part(parameter: Parameter) -> int:
    assert parameter.meaning is not None
    return parameter.meaning.part or 0


def _is_sure(parameter: Parameter, op: Op, target: Op) -> bool:
    """Whether a plain value for it reaches what it means, unchanged, whatever else is given."""
    if parameter.meaning is None or parameter.meaning.is_misnomer:
        return False
    meant = target.parameter(parameter.means)
    if not parameter.slots:
        return True
    if (meant.many or meant.width) and meant.kind not in (ValueKind.TENSOR, ValueKind.INTEGER):
        return False
    if parameter.meaning.by_name:
        return True
    live = [slot for slot in parameter.slots if target.reader(slot)]
    if not _FAITHFUL_LISTS[meant.kind].issuperset([slot.kind for slot in live]):
        return False
    # A plain value goes among the inputs only if it has no other slot.
    chosen = [slot for slot in live if slot.kind != SlotKind.INPUTS] or live
    return all(
        target.reader(slot) is meant and _keeps_its_place(slot, op, target) for slot in chosen
    )


def _keeps_its_place(slot: Slot, op: Op, target: Op) -> bool:
    """Inputs close up, unless the runtime can see which of the earlier ones are left out."""
    if slot.kind != SlotKind.INPUTS or not slot.at:
        return True
    named = {parameter.input_index for parameter in op.parameters if parameter.means}
    earlier = {at: target.reader(Slot(SlotKind.INPUTS, at)) for at in range(slot.at)}
    return all(at in named and reader and not reader.is_tensors for at, reader in earlier.items())
