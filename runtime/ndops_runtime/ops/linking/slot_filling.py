"""Put a linked op's arguments into ND4J's slots, and take them out again."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from ...errors import BAD_CALL
from ...ir.variable import variables_of
from ...signature import slots
from ...signature.descriptor import Descriptor, Parameter, Slot, SlotKind
from ...signature.slots import KINDS, Slots, label
from ...values import convert
from ...values.types import TensorList
from .. import builder

Given: TypeAlias = Mapping[Parameter, Any]
"""The arguments that a call gives."""
_PREFERRED: dict[type, tuple[SlotKind, ...]] = {
    bool: ("b_args", "i_args", "t_args"),
    int: ("i_args", "t_args", "b_args", "d_args"),
    float: ("t_args",),
    str: ("s_args", "d_args"),
    np.dtype: ("d_args", "i_args"),
}


def pack(given: Given, chosen: Mapping[Parameter, Slot], target: Descriptor) -> Slots:
    """Put the values in their chosen slots.

    If an input is absent, the inputs after it move down. A gap in another list takes its default.
    """
    lists: dict[SlotKind, list[Any]] = {kind: [] for kind in KINDS}
    for parameter, (kind, index) in sorted(chosen.items(), key=lambda item: item[1]):
        value = given[parameter]
        spread = parameter.many and isinstance(value, (tuple, range, np.ndarray))
        if kind == "inputs":
            is_list = isinstance(value, tuple) and _is_list(parameter, index, target, value)
            lists[kind] += value if is_list else [value]
            continue
        items = np.ravel(value).tolist() if spread else [value]
        if items:
            if not _continues_a_list(target, (kind, len(lists[kind])), (kind, index)):
                lists[kind] += [None] * (index - len(lists[kind]))
            lists[kind] += [_argument(parameter, (kind, index), target, item) for item in items]
    _set_flags(target, {index for kind, index in chosen.values() if kind == "inputs"}, lists)
    for kind in KINDS[1:]:
        for index, value in enumerate(lists[kind]):
            if value is None:
                lists[kind][index] = _default(target, (kind, index))
    return Slots(*(tuple(lists[kind]) for kind in KINDS))


def _continues_a_list(target: Descriptor, first_free: Slot, slot: Slot) -> bool:
    """Whether both slots belong to one list argument, whose items must then leave no gap."""
    reader = target.reader(slot)
    is_list = reader is not None and reader.many and not target.custom_slots
    return is_list and target.reader(first_free) is reader


def _is_list(parameter: Parameter, index: int, target: Descriptor, value: tuple[Any, ...]) -> bool:
    """Whether a sequence is several inputs, and not the elements of one."""
    if parameter.name == "more_inputs":
        return True
    reader = target.reader(("inputs", index))
    if reader is None or not reader.is_tensors:
        return False
    means_list = parameter.meaning is None or parameter.meaning.target == reader.name
    return means_list or any(map(_is_tensor, value))


def _argument(parameter: Parameter, slot: Slot, target: Descriptor, item: Any) -> Any:
    reader = target.reader(slot)
    if reader and isinstance(item, str) and item in reader.choices:
        return reader.choices.index(item)
    try:
        if reader and reader.kind == "dtype" and not isinstance(item, (int, float, np.number)):
            return slots.as_slot_value(slot[0], convert.dtype(item))
        return builder.CHECKS[slot[0]](item)
    except BAD_CALL as error:
        raise ValueError(f"argument {parameter.name}: {error}") from None


def _default(target: Descriptor, slot: Slot) -> Any:
    default, reader = slots.default_in(target, slot), target.reader(slot)
    if default is None and reader is not None:
        raise ValueError(f"{label(slot)} ({reader.name}) must be given, since a later one is")
    return default


def _set_flags(target: Descriptor, given: set[int], lists: dict[SlotKind, list[Any]]) -> None:
    """Set the flag slot of each optional input that was given, unless the caller set it."""
    for parameter in target.parameters:
        if parameter.flag and parameter.input_index in given:
            kind, index = parameter.flag
            lists[kind] += [None] * (index + 1 - len(lists[kind]))
            if lists[kind][index] is None:
                lists[kind][index] = slots.as_slot_value(kind, True)


def choose_slots(given: Given, target: Descriptor) -> dict[Parameter, Slot]:
    """Pick one slot for each value.

    A foreign schema may give one name to slots of several types.
    """
    options = {}
    for parameter in given:
        options[parameter] = {slot[0]: slot for slot in parameter.slots if target.reads(slot)}
        if not options[parameter]:
            if parameter.meaning and parameter.meaning.role == "not_in_place":
                raise ValueError("in_place must be False: a result is never written over an input")
            raise ValueError(
                f"argument {parameter.name} would go to {label(parameter.slots[0])}, which the op "
                f"never reads; see ndops.{target.namespace}.{target.function_name}"
            )
    undecided = [parameter for parameter in given if len(options[parameter]) > 1]
    as_tensors = any(
        _is_tensor(given[parameter]) and "inputs" in options[parameter] for parameter in undecided
    )
    any_float = any(isinstance(given[parameter], (float, np.floating)) for parameter in undecided)
    chosen = {}
    for parameter, own in options.items():
        value = given[parameter]
        sample = value[0] if isinstance(value, tuple) and value else value
        sample = sample.item() if isinstance(sample, np.generic) else sample
        order = next((kinds for cls, kinds in _PREFERRED.items() if isinstance(sample, cls)), ())
        # Related values must go in the same list: `range` reads all its bounds from one.
        if as_tensors:
            order = ("inputs",)
        elif any_float:
            order = ("t_args", *order)
        chosen[parameter] = next(
            own[kind] for kind in (*order, *KINDS[1:], "inputs") if kind in own
        )
    return chosen


def _is_tensor(value: Any) -> bool:
    return isinstance(value, (np.ndarray, TensorList)) or bool(variables_of(value))


def unpack(own: Descriptor, target: Descriptor, given: Slots) -> dict[str, Any] | None:
    """The file's arguments for `given`, or None if one name would need two values."""
    arguments: dict[str, Any] = {parameter.name: None for parameter in own.parameters}
    # Inputs come last, since they skip any name that another list has used.
    for kind in reversed(KINDS):
        values = getattr(given, kind)
        places = sorted(
            (index, parameter.name, parameter.many)
            for parameter in own.parameters
            for own_kind, index in parameter.slots
            if own_kind == kind and (parameter.name == "more_inputs" or target.reads((kind, index)))
        )
        if kind == "inputs":
            free = [(name, many) for _, name, many in places if arguments[name] is None]
            last = next((at for at, (_, many) in enumerate(free) if many), len(free))
            places = [(at, name, many) for at, (name, many) in enumerate(free[: last + 1])]
        for position, (index, name, many) in enumerate(places):
            if index < len(values):
                if arguments[name] is not None:
                    return None
                is_tail = many and position == len(places) - 1
                arguments[name] = tuple(values[index:]) if is_tail else values[index]
        is_left_over = len(places) < len(values) and not (places and places[-1][2])
        if kind == "inputs" and is_left_over and target.reads((kind, len(places))):
            return None
    return arguments
