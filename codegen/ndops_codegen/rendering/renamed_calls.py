"""The calls of a linked op that differ from a call of the catalogue's op only in their keywords.

For example, `softmax(input, dimension=1)` is the catalogue's `softmax(x, axis=1)`. The generated
function makes such a call directly. Any other call is packed into ND4J's slots, which is slower.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..model import Op, Parameter, Role, Slot, SlotKind, ValueKind

_ANY_LIST = set(SlotKind)
_LOSSLESS_LISTS = {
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
"""For each kind of value: the lists that hold it without loss. An iArg would truncate a float."""


class Renamed(NamedTuple):
    """One of the catalogue's arguments, and the linked op's parameters that give it."""

    meant: Parameter
    names: Sequence[Parameter]
    """Each of these gives the whole value. A call sets one at most, and the others are None."""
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
    """How the op's keywords map to the catalogue's, or None if every call needs the slots."""
    if target.custom_slots:  # only the runtime's decoder knows where such slots lead
        return None
    sure: dict[str, list[Parameter]] = {}
    for parameter in op.parameters:
        if (meant_name := parameter.means) and _is_passed_unchanged(parameter, op, target):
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
    if has_rival_defaults or not all(map(_has_no_effect_by_default, unused)):
        return None
    return Renaming(arguments, unused)


def _has_no_effect_by_default(parameter: Parameter) -> bool:
    if parameter.meaning and parameter.meaning.role == Role.NOT_IN_PLACE:
        return not parameter.default
    return not parameter.required and parameter.shown_default is None


def _renamed(meant: Parameter, givers: Sequence[Parameter]) -> Renamed:
    names = [giver for giver in givers if giver.gives_whole_value]
    # Two parameters that mean one tensor are not alternatives, since each fills its own slot.
    if not meant.kind.is_option or len(names) == len(givers) == 1:
        return Renamed(meant, names[:1])
    names.sort(key=lambda giver: bool(giver.slots))
    parts = sorted((giver for giver in givers if giver not in names), key=_part)
    is_whole = list(map(_part, parts)) == list(range(meant.width)) and not meant.is_nullable
    return Renamed(meant, names, parts if is_whole else ())


def _part(parameter: Parameter) -> int:
    assert parameter.meaning is not None
    return parameter.meaning.part or 0


def _is_passed_unchanged(parameter: Parameter, op: Op, target: Op) -> bool:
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
    live = [slot for slot in parameter.slots if target.argument_at(slot)]
    if not _LOSSLESS_LISTS[meant.kind].issuperset([slot.kind for slot in live]):
        return False
    # A plain value goes among the inputs only if it has no other slot.
    chosen = [slot for slot in live if slot.kind != SlotKind.INPUTS] or live
    return all(
        target.argument_at(slot) is meant and _keeps_its_place(slot, op, target) for slot in chosen
    )


def _keeps_its_place(slot: Slot, op: Op, target: Op) -> bool:
    """Whether an input stays in its slot. It may move down if an earlier input is left out."""
    if slot.kind != SlotKind.INPUTS or not slot.at:
        return True
    named = {parameter.input_index for parameter in op.parameters if parameter.means}
    earlier = {at: target.argument_at(Slot(SlotKind.INPUTS, at)) for at in range(slot.at)}
    return all(at in named and reader and not reader.is_tensors for at, reader in earlier.items())
