"""Translate a call of a linked op into a call of the catalogue's op.

There are two ways. Usually the arguments are packed into ND4J's slots, and the catalogue's op reads
those. That handles ops with irregular slots, and it keeps ND4J's rule that when an optional input
is skipped, the positional inputs after it move down one slot.

Where slots would lose something, each argument goes by name to the parameter that it means. That
happens if an argument has no slot of its own, or follows an empty slot that has no default. An
argument such as `more_inputs`, or a flag that says whether an input is present, refers to slots
directly. If a call has one, the arguments that it bears on stay in their slots.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...errors import BAD_CALL, OpError
from ...signature import binding, slots
from ...signature.descriptor import REQUIRED, Descriptor, Meaning, Parameter, Slot, SlotKind
from ...signature.nd4j_conventions import from_nd4j
from ...signature.slots import KINDS, Slots
from ...values import convert
from ..catalogue import catalogue
from ..op import Arguments, Op, from_checked_arguments
from .slot_filling import Given, choose_slots, pack

_IN_ITS_SLOT = Meaning("slot")


def _meaning(parameter: Parameter) -> Meaning:
    """What the parameter means. One such as `more_inputs` means only the slots that it fills."""
    return parameter.meaning or _IN_ITS_SLOT


def given_arguments(
    own: Descriptor, arguments: Mapping[str, Any], keep_usual: bool = False
) -> Given:
    """The arguments to pass on to the catalogue's op, without None and the usual defaults."""
    stated = [
        (parameter, value)
        for parameter in own.parameters
        if (value := arguments.get(parameter.name)) is not None
        and _meaning(parameter).role != "result_dtype"
    ]
    filled_directly = _directly_filled_lists([parameter for parameter, _ in stated])
    given = {}
    for parameter, value in stated:
        meaning = _meaning(parameter)
        if type(value) is type(meaning.usual) and value == meaning.usual:
            # If the call fills a list of slots directly, a default in that list must keep its slot.
            holds_place = bool(filled_directly) and any(
                slot[0] in filled_directly
                and catalogue.op_class(own.links_to).descriptor.reads(slot)
                for slot in parameter.slots
            )
            if meaning.role != "value" or not (holds_place or (keep_usual and not meaning.by_name)):
                continue
        given[parameter] = int(not value) if meaning.is_inverted and is_truth(value) else value
    return given


def is_truth(value: object) -> bool:
    return isinstance(value, (bool, np.bool_))


def is_at_default(parameter: Parameter, value: object) -> bool:
    """Whether it is the value that the signature shows."""
    shown = _meaning(parameter).usual if parameter.default is None else parameter.default
    return type(value) is type(shown) and value == shown


@functools.cache
def synonym_pairs(own: Descriptor) -> list[tuple[Parameter, Parameter]]:
    """The pairs of parameters that set one option, or one part of it. Each is in both orders."""
    target = catalogue.op_class(own.links_to).descriptor
    return [
        (first, second)
        for first, second in itertools.permutations(own.parameters, 2)
        if (one := _meaning(first))[:2] == (other := _meaning(second))[:2] and one.role == "value"
        if None in (one.part, other.part) or one.part == other.part
        if target.parameter(one.target).kind != "tensor"
    ]


def _directly_filled_lists(given: Collection[Parameter]) -> set[SlotKind]:
    """The lists of slots, such as "i_args", that the call fills through a `more_` argument."""
    return {
        kind
        for parameter in given
        if _meaning(parameter).role == "slot"
        for kind, _ in parameter.slots
    }


def _must_go_by_name(given: Given, target: Descriptor) -> set[Parameter]:
    """The arguments that must go by name, since their slots would not reach the right parameter."""
    filled_directly = _directly_filled_lists(given)
    has_flags = any(_meaning(parameter).role == "flag" for parameter in given)

    def stays(parameter: Parameter) -> bool:
        live = list(filter(target.reads, parameter.slots))
        places = (*live, *target.parameter(_meaning(parameter).target).slots)
        return bool(live) and (has_flags or any(kind in filled_directly for kind, _ in places))

    return {
        parameter
        for parameter, value in given.items()
        if (_meaning(parameter).by_name and not stays(parameter)) or _has_no_axes(parameter, value)
    }


def _has_no_axes(parameter: Parameter, value: object) -> bool:
    """Slots cannot tell an empty list of axes from one that is left out."""
    if _meaning(parameter).target not in ("axis", "axes"):
        return False
    if isinstance(value, np.ndarray):
        return not value.size
    return isinstance(value, (tuple, range)) and not value


class Translation(NamedTuple):
    op: Op
    """The call of the catalogue's op."""
    unbound: Arguments
    """Its arguments before they were checked, with each tensor just as the caller gave it."""


def read_call(own: Descriptor, arguments: Mapping[str, Any], as_nd4j: bool = False) -> Translation:
    """Translate one call. With `as_nd4j`, the arguments are old stored ones with ND4J's meaning."""
    cls = catalogue.op_class(own.links_to)
    target, given = cls.descriptor, given_arguments(own, arguments)
    try:
        if (packed := faithful_slots(own, given, target)) is not None:
            found = slots.unpack(target, packed, as_nd4j)
            bound = binding.bind(target, found)
            slots.check_derived(target, packed, bound)
            return Translation(from_checked_arguments(cls, bound), found)
    except BAD_CALL:
        # The slots may want more than the names give: a count, or a value that was skipped.
        if _can_go_by_name(given):
            with contextlib.suppress(*BAD_CALL):
                return _by_name(own, given, cls, as_nd4j)
        raise
    return _by_name(own, given, cls, as_nd4j)


def _can_go_by_name(given: Given) -> bool:
    return all(_meaning(parameter).role != "slot" for parameter in given)


def _by_name(own: Descriptor, given: Given, cls: type[Op], as_nd4j: bool) -> Translation:
    target = cls.descriptor
    named = set(given) if _can_go_by_name(given) else _must_go_by_name(given, target)
    if not _has_more_inputs(given) and not target.custom_slots:
        named |= {parameter for parameter in given if _is_input_value(parameter)}
    slotted = {parameter: value for parameter, value in given.items() if parameter not in named}
    rest = pack(slotted, choose_slots(slotted, target), target)
    found = slots.decode(target, rest) if slotted else {}
    found = {
        parameter.name: binding.read_slot(parameter, found.get(parameter.name))
        for parameter in target.parameters
    }
    found |= _by_meaning({key: value for key, value in given.items() if key in named}, target)
    if as_nd4j:
        found |= from_nd4j(
            target, {key: value for key, value in found.items() if value is not None}
        )
    for parameter in target.parameters:
        if found[parameter.name] is None:
            if parameter.default is REQUIRED:
                raise ValueError(f"{_own_name(own, parameter.name)} is missing")
            found[parameter.name] = parameter.default
    bound = binding.bind(target, found)
    _check_flags_and_derived_slots(given, target, bound)
    return Translation(from_checked_arguments(cls, bound), found)


def faithful_slots(own: Descriptor, given: Given, target: Descriptor) -> Slots | None:
    """The call in ND4J's slots, or None if it must be read by name."""
    if _must_go_by_name(given, target):
        return None
    chosen = choose_slots(given, target)
    has_gap = not _has_more_inputs(given) and _has_gap(own, chosen.values(), target)
    # If a required input is missing by name, the caller meant the inputs by position.
    if has_gap and not (_can_go_by_name(given) and _missing_required(given, target)):
        return None
    return pack(given, chosen, target)


def _has_more_inputs(given: Given) -> bool:
    return any(parameter.name == "more_inputs" for parameter in given)


def _is_input_value(parameter: Parameter) -> bool:
    return parameter.input_index is not None and _meaning(parameter).role == "value"


def _has_gap(own: Descriptor, chosen: Collection[Slot], target: Descriptor) -> bool:
    """Whether the call skips an input that the catalogue's op reads, and gives a later one."""
    indices = {index for kind, index in chosen if kind == "inputs"}
    skipped = set(range(max(indices, default=0))) - indices
    return any(
        parameter.input_index == index and _is_input_value(parameter)
        for index in skipped
        if target.reads(("inputs", index))
        for parameter in own.parameters
    )


def _missing_required(given: Collection[Parameter], target: Descriptor) -> list[Parameter]:
    """The catalogue's required parameters that none of `given` means."""
    meant = {_meaning(parameter).target for parameter in given}
    return [
        parameter
        for parameter in target.parameters
        if parameter.default is REQUIRED and parameter.name not in meant
    ]


def _own_name(own: Descriptor, meant: str) -> str:
    names = [
        parameter.name
        for parameter in own.parameters
        if _meaning(parameter)[:2] == ("value", meant) and _meaning(parameter).part is None
    ]
    return " or ".join(names) or meant


def _by_meaning(given: Given, target: Descriptor) -> Arguments:
    givers: dict[str, list[Parameter]] = {}
    for parameter in given:
        meaning = _meaning(parameter)
        if meaning.role == "value":
            givers.setdefault(meaning.target, []).append(parameter)
        elif not any(map(target.reads, parameter.slots)):
            choose_slots({parameter: given[parameter]}, target)  # which refuses it
    return {
        meant.name: _join_parts(meant, {giver: given[giver] for giver in givers[meant.name]})
        for meant in target.parameters
        if meant.name in givers
    }


def _join_parts(meant: Parameter, given: Given) -> Any:
    """Build one argument of the catalogue's op from the linked arguments that set it or its parts.

    For example, a stride for the height and one for the width become one pair.
    """
    # What the caller wrote wins over a default of the foreign schema.
    given = {
        parameter: value for parameter, value in given.items() if value is not parameter.default
    } or given
    if meant.many and all(itertools.starmap(_has_no_axes, given.items())):
        return ()
    if meant.is_tensors:
        return [item for value in given.values() for item in _items(value)]
    parts = {_meaning(parameter).part: value for parameter, value in given.items()}
    if len(parts) < len(given) or (None in parts and len(parts) > 1):
        names = " and ".join(parameter.name for parameter in given)
        raise ValueError(f"{names} both give {meant.name}")
    if None in parts:
        ((parameter, value),) = given.items()
        is_surplus = isinstance(value, tuple) and len(value) > 1 and not (meant.many or meant.width)
        return binding.read_slot(meant, value) if parameter.slots and not is_surplus else value
    if meant.many:
        ordered = sorted(given, key=lambda parameter: _meaning(parameter).part or 0)
        return binding.read_slot(
            meant, [item for giver in ordered for item in _items(given[giver])]
        )
    if len(parts) < meant.width and (meant.default is REQUIRED or meant.default is None):
        raise ValueError(f"{meant.name} needs {meant.width} values")
    defaults = slots.spread_default(meant)
    return binding.read_slot(meant, [parts.get(at, defaults[at]) for at in range(meant.width)])


def _items(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, (tuple, range)) else (value,)


def _check_flags_and_derived_slots(given: Given, target: Descriptor, bound: Arguments) -> None:
    """Refuse a flag, or a derived slot, that contradicts the other arguments."""
    lists: dict[str, list[Any]] = {kind: [] for kind in KINDS}
    for parameter, value in given.items():
        meaning = _meaning(parameter)
        if meaning.role == "flag" and target.parameter(meaning.target).kind == "tensor":
            if convert.boolean(value) != (bound[meaning.target] is not None):
                state = "not given" if value else "given"
                raise ValueError(f"{parameter.name} is {value}, but {meaning.target} is {state}")
        elif meaning.role == "implied":
            kind, index = next(filter(target.reads, parameter.slots))
            lists[kind] += [None] * (index + 1 - len(lists[kind]))
            lists[kind][index] = value
    if any(lists.values()):
        slots.check_derived(target, Slots(**lists), bound)


def as_linked_arguments(own: Descriptor, call: Op) -> Arguments:
    """A call of the catalogue's op as arguments of the linked one."""
    arguments: Arguments = {parameter.name: None for parameter in own.parameters}
    for name, value in call.arguments.items():
        default = call.descriptor.parameter(name).default
        is_default = type(value) is type(default) and value == default
        # A custom layout may read an empty slot otherwise than the catalogue's default.
        if value is None or (is_default and not call.descriptor.custom_slots):
            continue
        takers = [
            parameter
            for parameter in own.parameters
            if _meaning(parameter)[:2] == ("value", name) and not _meaning(parameter).is_misnomer
            if _meaning(parameter).part is None or (parameter.many and not _meaning(parameter).part)
        ]
        if takers:
            arguments[max(takers, key=lambda parameter: _meaning(parameter).by_name).name] = value
        elif not is_default:
            raise ValueError("the schema has too few names for these slots; use the catalogue's op")
    return arguments


def check_inputs_by_keyword(
    own: Descriptor, written: Mapping[str, Any], kwargs: Mapping[str, Any]
) -> None:
    """Refuse a call that lacks a required input, if it gives an optional input by keyword.

    In `conv2d_bp(x, weights, grad)` the third position is the optional bias, but as in ND4J, its
    value is taken for the gradient. With `bias=...` the caller clearly meant the bias.
    """
    given = given_arguments(own, written, keep_usual=True)
    target = catalogue.op_class(own.links_to).descriptor
    last_needed = max((one.input_index or 0 for one in _missing_required((), target)), default=0)
    optional = [
        one for one in own.parameters if one.default is not REQUIRED and _is_input_value(one)
    ]
    can_shift = any((one.input_index or 0) < last_needed for one in optional)
    if (
        can_shift
        and _can_go_by_name(given)
        and any(one in given and one.name in kwargs for one in optional)
    ):
        for needed in _missing_required(given, target):
            if needed.input_index is not None:
                raise OpError(f"{own.name}: {_own_name(own, needed.name)} is missing")
