"""Ops of a foreign schema, which fill ND4J's slots and run the catalogue's op."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..errors import BAD_CALL, OpError
from ..signature import slots
from ..signature.binding import is_variable, variables_in
from ..signature.descriptor import Descriptor, Parameter, Slot, SlotKind
from ..signature.slots import KINDS, Slots, label
from ..values.specs import TensorSpec
from ..values.types import TensorList
from . import builder, calls
from .op import Gradients, Op
from .stock import stock

if TYPE_CHECKING:
    from .variable import Variable

_PREFERRED: dict[type, tuple[SlotKind, ...]] = {
    bool: ("b_args", "i_args", "t_args"),
    int: ("i_args", "t_args", "b_args", "d_args"),
    float: ("t_args",),
    str: ("s_args", "d_args"),
    np.dtype: ("d_args", "i_args"),
}


class LinkedOp(Op):
    """An op with a foreign schema's parameters and the catalogue's behaviour."""

    __slots__ = ()

    def _checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        # `*more_inputs` cannot be passed by name, so it is listed only when used.
        arguments = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in given.items()
            if name != "more_inputs" or value
        }
        self._assemble(arguments)._declared()
        return arguments

    @classmethod
    def _from_slots(cls, given: Slots) -> Self:
        """Name the slots as the file does, by way of the catalogue's reading of them."""
        target = stock.op_class(cls.descriptor.links_to)
        understood = target._from_slots(given)._slots()
        for candidate in (given, understood):
            arguments = _named(cls.descriptor, target.descriptor, candidate)
            if arguments is not None:
                op = cls._assemble({})
                op._arguments = op._checked(arguments)
                return op
        raise ValueError("the schema gives one name to two of these slots; use the catalogue's op")

    def _slots(self) -> Slots:
        packed = self._packed()
        return packed._replace(inputs=tuple(slots.stored("inputs", each) for each in packed.inputs))

    def _packed(self) -> Slots:
        target = stock.op_class(self.descriptor.links_to).descriptor
        return _pack(self.descriptor, target, self._arguments)

    def _declared(self) -> Op:
        try:
            return stock.op_class(self.descriptor.links_to)._from_slots(self._packed())
        except BAD_CALL as error:
            if isinstance(error, OpError):
                raise
            raise self._explain(error) from None

    def _kernel_arguments(self) -> dict[str, Any]:
        return self.arguments

    def compute(self, **arguments: Any) -> Any:
        """Run the catalogue's op on arrays."""
        op = self._assemble(arguments)._declared()
        results = op._by_output(calls.execute(op))
        return results[0] if len(results) == 1 else tuple(results)

    def output_specs(self) -> tuple[TensorSpec, ...]:
        return self._declared().output_specs()

    def do_diff(self, grads: Sequence[Variable]) -> Gradients:
        from ..transforms.gradients import through_link

        return through_link(self, grads)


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
    return (
        isinstance(value, (np.ndarray, TensorList))
        or is_variable(value)
        or bool(list(variables_in({"": value})))
    )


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
