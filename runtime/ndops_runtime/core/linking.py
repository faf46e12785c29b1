"""Ops of a foreign schema, which fill ND4J's slots and run the catalogue's op."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from ..errors import BAD_CALL, OpError
from ..signature import slots
from ..signature.descriptor import Descriptor, Parameter, Slot, SlotKind
from ..signature.slots import KINDS, Slots, label
from ..values.specs import TensorSpec
from ..values.types import TensorList
from . import builder, calls, rules
from .op import (
    Arguments,
    Convention,
    Gradients,
    Op,
    arguments_of,
    assembled,
    by_output,
    explained,
    from_slots,
    resolved,
    slots_of,
)
from .stock import stock
from .variable import Variable, variables_in

_Op = TypeVar("_Op", bound=Op)
_PREFERRED: dict[type, tuple[SlotKind, ...]] = {
    bool: ("b_args", "i_args", "t_args"),
    int: ("i_args", "t_args", "b_args", "d_args"),
    float: ("t_args",),
    str: ("s_args", "d_args"),
    np.dtype: ("d_args", "i_args"),
}


class _Linked(Convention):
    def checked(self, cls: type[Op], given: Mapping[str, object]) -> Arguments:
        # `*more_inputs` cannot be passed by name, so it is listed only when used.
        arguments = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in given.items()
            if name != "more_inputs" or value
        }
        self.resolved(assembled(cls, arguments))
        return arguments

    def from_slots(self, cls: type[_Op], given: Slots) -> _Op:
        """Name the slots as the file does, by way of the catalogue's reading of them."""
        target = stock.op_class(cls.descriptor.links_to)
        for candidate in (given, slots_of(from_slots(target, given))):
            arguments = _named(cls.descriptor, target.descriptor, candidate)
            if arguments is not None:
                return assembled(cls, self.checked(cls, arguments))
        raise ValueError("the schema gives one name to two of these slots; use the catalogue's op")

    def to_slots(self, op: Op) -> Slots:
        target = stock.op_class(op.descriptor.links_to)
        packed = _pack(op.descriptor, target.descriptor, arguments_of(op))
        return packed._replace(inputs=tuple(slots.stored("inputs", x) for x in packed.inputs))

    def for_kernel(self, op: Op) -> Arguments:
        return op.arguments

    def resolved(self, op: Op) -> Op:
        target = stock.op_class(op.descriptor.links_to)
        try:
            return from_slots(target, _pack(op.descriptor, target.descriptor, arguments_of(op)))
        except BAD_CALL as error:
            if isinstance(error, OpError):
                raise
            raise explained(op, error) from None


class LinkedOp(Op):
    """An op with a foreign schema's parameters and the catalogue's behaviour."""

    __slots__ = ()
    __convention__ = _Linked()

    def compute(self, **arguments: Any) -> Any:
        """Run the catalogue's op on arrays."""
        op = resolved(assembled(type(self), arguments))
        results = by_output(op, calls.execute(op))
        return results[0] if len(results) == 1 else tuple(results)

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return resolved(self).output_specs()

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        """By the rule of the catalogue's op on the same Variables."""
        node = self.output_variables()[0].node
        assert node is not None
        gradients = node.call.do_diff(grads)
        terms: dict[Variable, list[Variable]] = {}
        without_rule = set()
        for carrier in rules.carriers(node.call):
            if carrier.name not in gradients:
                without_rule.add(carrier.variable)
            elif (grad := rules.gradient_for(node.call, carrier, gradients)) is not None:
                terms.setdefault(carrier.variable, []).append(grad)

        def claimed(value: object) -> Any:
            """A Variable that fills several slots has its whole gradient at the first."""
            if isinstance(value, tuple):
                return list(map(claimed, value))
            parts = terms.pop(value, None) if isinstance(value, Variable) else None
            return sum(parts[1:], parts[0]) if parts else None

        return {
            name: claimed(value)
            for name, value in arguments_of(self).items()
            if not (isinstance(value, Variable) and value in without_rule)
        }


def _pack(own: Descriptor, target: Descriptor, arguments: Mapping[str, Any]) -> Slots:
    given = {
        each: arguments[each.name]
        for each in own.parameters
        if arguments.get(each.name) is not None
    }
    chosen = _choose_slots(given, target)
    lists: dict[SlotKind, list[Any]] = {kind: [] for kind in KINDS}
    for parameter, (kind, index) in sorted(chosen.items(), key=lambda item: item[1]):
        value = given[parameter]
        spread = parameter.many and isinstance(value, (tuple, range, np.ndarray))
        if kind == "inputs":
            reader = target.reader((kind, index))
            is_list = parameter.name == "more_inputs" or (reader is not None and reader.is_tensors)
            lists[kind] += value if is_list and isinstance(value, tuple) else [value]
            continue
        items = np.ravel(value).tolist() if spread else [value]
        if items:
            lists[kind] += [None] * (index - len(lists[kind]))
            lists[kind] += [_argument(parameter, (kind, index), target, item) for item in items]
    _raise_flags(target, {index for kind, index in chosen.values() if kind == "inputs"}, lists)
    for kind in KINDS[1:]:
        for index, value in enumerate(lists[kind]):
            if value is None:
                lists[kind][index] = _default(target, (kind, index))
    return Slots(*(tuple(lists[kind]) for kind in KINDS))


def _argument(parameter: Parameter, slot: Slot, target: Descriptor, item: Any) -> Any:
    reader = target.reader(slot)
    if reader and isinstance(item, str) and item in reader.choices:
        return reader.choices.index(item)
    try:
        return builder.CHECKS[slot[0]](item)
    except BAD_CALL as error:
        raise ValueError(f"argument {parameter.name}: {error}") from None


def _default(target: Descriptor, slot: Slot) -> Any:
    default, reader = slots.default_in(target, slot), target.reader(slot)
    if default is None and reader is not None:
        raise ValueError(f"{label(slot)} ({reader.name}) must be given, since a later one is")
    return default


def _raise_flags(target: Descriptor, given: set[int], lists: dict[SlotKind, list[Any]]) -> None:
    """Set the flag of each optional input that was given, unless the caller set it."""
    for parameter in target.parameters:
        if parameter.flag and parameter.input_index in given:
            kind, index = parameter.flag
            lists[kind] += [None] * (index + 1 - len(lists[kind]))
            if lists[kind][index] is None:
                lists[kind][index] = slots.stored(kind, True)


def _choose_slots(given: Mapping[Parameter, Any], target: Descriptor) -> dict[Parameter, Slot]:
    """Pick a slot for each value, where the file gives one name to several."""
    options = {}
    for parameter in given:
        options[parameter] = {slot[0]: slot for slot in parameter.slots if target.reads(slot)}
        if not options[parameter]:
            raise ValueError(
                f"argument {parameter.name} would go to {label(parameter.slots[0])}, which the op "
                f"never reads; see ndops.{target.namespace}.{target.function_name}"
            )
    undecided = [parameter for parameter in given if len(options[parameter]) > 1]
    as_tensors = any(_is_tensor(given[each]) and "inputs" in options[each] for each in undecided)
    any_float = any(isinstance(given[each], (float, np.floating)) for each in undecided)
    chosen = {}
    for parameter, own in options.items():
        value = given[parameter]
        sample = value[0] if isinstance(value, tuple) and value else value
        sample = sample.item() if isinstance(sample, np.generic) else sample
        order = next((kinds for cls, kinds in _PREFERRED.items() if isinstance(sample, cls)), ())
        # Like values travel together: range takes all of its bounds from one list.
        order = ("inputs",) if as_tensors else ("t_args", *order) if any_float else order
        chosen[parameter] = next(
            own[kind] for kind in (*order, *KINDS[1:], "inputs") if kind in own
        )
    return chosen


def _is_tensor(value: Any) -> bool:
    return isinstance(value, (np.ndarray, TensorList)) or bool(list(variables_in({"": value})))


def _named(own: Descriptor, target: Descriptor, given: Slots) -> dict[str, Any] | None:
    """The file's arguments for `given`, or None if one name would need two values."""
    arguments: dict[str, Any] = {parameter.name: None for parameter in own.parameters}
    for kind in reversed(KINDS):  # inputs last, since they can close up round a name in use
        values = getattr(given, kind)
        places = sorted(
            (index, parameter.name, parameter.many)
            for parameter in own.parameters
            for own_kind, index in parameter.slots
            if own_kind == kind and (parameter.name == "more_inputs" or target.reads((kind, index)))
        )
        if kind == "inputs":
            free = [place for place in places if arguments[place[1]] is None]
            last = next((at for at, place in enumerate(free) if place[2]), len(free))
            places = [(at, name, many) for at, (_, name, many) in enumerate(free[: last + 1])]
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
