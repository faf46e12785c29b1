"""Translate between an op's named arguments and ND4J's positional slots.

ND4J calls an op with six lists: its input tensors, and its integer, float, boolean, dtype and
string arguments. A slot is one position in one of those lists, such as "iArg 2".
"""

# Annotations are not postponed here: NamedTuple would compile each one on import.
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, get_args

import numpy as np

from ..public_paths import public
from ..values import convert, dtypes
from ..values.types import TensorList
from . import binding
from .binding import is_variable
from .descriptor import REQUIRED, Descriptor, Parameter, Slot, SlotKind
from .kernel_functions import call_by_name, parameter_names
from .nd4j_axes import axes_parameter
from .nd4j_conventions import from_nd4j

KINDS: tuple[SlotKind, ...] = get_args(SlotKind)
_FILLERS = {"i_args": 0, "t_args": 0.0, "b_args": False, "d_args": dtypes.FLOAT32, "s_args": ""}


@public("ndops.kernel_tools")
class Slots(NamedTuple):
    """The six lists that ND4J calls an op with."""

    inputs: Sequence[Any] = ()
    i_args: Sequence[Any] = ()
    t_args: Sequence[Any] = ()
    b_args: Sequence[Any] = ()
    d_args: Sequence[Any] = ()
    s_args: Sequence[Any] = ()

    def get(self, kind: SlotKind, index: int) -> Any:
        """The value in a slot, or None."""
        values = getattr(self, kind)
        return values[index] if index < len(values) else None


def label(slot: Slot) -> str:
    kind, index = slot
    return f"input {index}" if kind == "inputs" else f"{kind[0]}Arg {index}"


def as_slot_value(kind: SlotKind, value: Any) -> Any:
    """`value`, converted to the type that the list `kind` holds."""
    if kind == "inputs":
        if is_variable(value) or isinstance(value, TensorList):
            return value
        empty = isinstance(value, tuple) and not value
        return np.zeros(0, np.int64) if empty else np.asarray(value)
    if isinstance(value, np.dtype) and kind != "d_args":
        value = dtypes.code_of(value)
    if kind == "i_args":
        return int(value)
    if kind == "t_args":
        return float(value)
    return bool(value) if kind == "b_args" else value


def unpack(descriptor: Descriptor, slots: Slots, as_nd4j: bool = True) -> dict[str, Any]:
    """The arguments that `slots` stand for. Surplus slots are ignored, as in ND4J.

    `as_nd4j` is False for a call by name that only passes through slots.
    """
    found = decode(descriptor, slots)
    held = {}
    for parameter in descriptor.parameters:
        value = binding.read_slot(parameter, found.get(parameter.name))
        if value is not None:
            held[parameter.name] = value
        elif parameter.default is REQUIRED:
            places = " or ".join(map(label, parameter.slots))
            raise ValueError(f"{parameter.name} is missing ({places})")
    defaults = {parameter.name: parameter.default for parameter in descriptor.parameters}
    return defaults | (from_nd4j(descriptor, held) if as_nd4j else held)


def decode(descriptor: Descriptor, slots: Slots) -> dict[str, Any]:
    """What the slots hold for each parameter that they give a value."""
    custom = descriptor.custom_slots and descriptor.slot_rule("decode")
    if not custom:
        return decode_declared(descriptor, slots)
    # A decoder may look at shapes, so it is given arrays. Afterwards the Python numbers and lists
    # are put back, since they must still take the dtype of the other operands.
    inputs = [
        convert.as_array(given) if convert.is_weak(given) or isinstance(given, str) else given
        for given in slots.inputs
    ]
    originals = dict(zip(map(id, inputs), slots.inputs, strict=True))

    def restored(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(restored, value))
        return originals.get(id(value), value)

    given = slots._replace(inputs=inputs)
    found = custom(descriptor, given) if _takes_descriptor(custom) else custom(given)
    return {name: restored(value) for name, value in found.items()}


def spread_default(parameter: Parameter) -> tuple[Any, ...]:
    """The default of each slot of a parameter that has a width."""
    default = parameter.default
    return default if isinstance(default, tuple) else (default,) * parameter.width


def decode_declared(descriptor: Descriptor, slots: Slots) -> dict[str, Any]:
    tensors = _assign_inputs(descriptor, slots)
    found = {}
    for parameter in descriptor.parameters:
        for kind, index in parameter.slots:
            values = getattr(slots, kind)[index:]
            if kind == "inputs":
                value = tensors.get(parameter.name)
            elif not values:
                continue
            elif parameter.width:
                if len(values) < parameter.width and parameter.default in (REQUIRED, None):
                    raise ValueError(f"{parameter.name} needs {parameter.width} values")
                value = (*values, *spread_default(parameter)[len(values) :])[: parameter.width]
            else:
                value = tuple(values) if parameter.many else values[0]
            if value is not None:
                found[parameter.name] = value
                break
        else:
            if parameter.many and parameter.default is REQUIRED and parameter.argument_slot:
                found[parameter.name] = ()
    return found | _decode_counted(descriptor, slots.i_args) if descriptor.is_extension else found


def _counted_lists(descriptor: Descriptor) -> list[tuple[Parameter, int]]:
    """The lists of integers of an op that ND4J lacks, each with the index of its iArg.

    That iArg holds the list's length. The values of all lists follow the last iArg, in order. So an
    op whose only lists are (5, 6) and (7,) has the iArgs 2, 1, 5, 6, 7.
    """
    return [
        (parameter, parameter.slots[0][1])
        for parameter in descriptor.parameters
        if descriptor.is_extension and parameter.many and parameter.slots[0][0] == "i_args"
    ]


def _decode_counted(descriptor: Descriptor, i_args: Sequence[int]) -> dict[str, Any]:
    counted = [(parameter, at) for parameter, at in _counted_lists(descriptor) if at < len(i_args)]
    start = sum(parameter.slots[0][0] == "i_args" for parameter in descriptor.parameters)
    found = {}
    for parameter, at in counted:
        found[parameter.name] = tuple(i_args[start : start + i_args[at]])
        if len(found[parameter.name]) != i_args[at]:
            raise ValueError(f"iArg {at} promises {i_args[at]} values of {parameter.name}")
        start += i_args[at]
    return found


def _encode_counted(descriptor: Descriptor, values: Mapping[str, Any]) -> Slots:
    sequences = {
        parameter.name: values[parameter.name] or () for parameter, _ in _counted_lists(descriptor)
    }
    lengths = {name: len(sequence) for name, sequence in sequences.items()}
    slots = encode_declared(descriptor, {**values, **lengths})
    return slots._replace(i_args=[*slots.i_args, *itertools.chain(*sequences.values())])


def _assign_inputs(descriptor: Descriptor, slots: Slots) -> dict[str, Any]:
    """Decide which of the input tensors in `slots` belongs to which parameter.

    One input is set aside for each parameter that is required, or whose flag slot is true. The
    spare inputs go to the other parameters in order: one to each, and all that remain to a list.
    """
    candidates = [
        parameter
        for parameter in descriptor.inputs.values()
        if parameter.flag is None or slots.get(*parameter.flag)
    ]

    def is_needed(parameter: Parameter) -> bool:
        only_here = parameter.default is REQUIRED and parameter.argument_slot is None
        return not parameter.is_tensors and (only_here or parameter.flag is not None)

    spare = max(len(slots.inputs) - sum(map(is_needed, candidates)), 0)
    tensors: dict[str, Any] = {}
    at = 0
    for parameter in candidates:
        if is_needed(parameter):
            count = 1
        else:
            count = spare if parameter.is_tensors else min(spare, 1)
            spare -= count
        taken = slots.inputs[at : at + count]
        at += count
        if parameter.is_tensors and (taken or parameter.default is REQUIRED):
            tensors[parameter.name] = list(taken)
        elif taken:
            tensors[parameter.name] = taken[0]
        elif parameter.flag is not None:
            raise ValueError(f"{label(parameter.flag)} promises {parameter.name}, which is missing")
    return tensors


def _takes_descriptor(function: Callable[..., Any]) -> bool:
    """A decoder or an encoder that several ops share is told which op it serves."""
    return (parameter_names(function) or ())[:1] == ("descriptor",)


def pack(descriptor: Descriptor, arguments: Mapping[str, Any]) -> Slots:
    """The slots that call the op with these bound arguments."""
    axes = axes_parameter(descriptor)
    if (
        axes
        and axes.name == "axis"
        and isinstance(arguments["axis"], tuple)
        and not arguments["axis"]
    ):
        raise ValueError("ND4J's slots cannot hold an empty axis, which they take for all axes")
    values = {
        parameter.name: _encoded(parameter, arguments[parameter.name])
        for parameter in descriptor.parameters
    }
    if (terms := binding.summands(descriptor, arguments)) and values.get("dtype") is terms[1]:
        # In slots, a sum has the dtype of its terms by default.
        values["dtype"] = None
    for implied in descriptor.implied:
        values[implied.name] = _encoded(implied, implied_value(descriptor, implied, arguments))
    encode = descriptor.custom_slots and descriptor.slot_rule("encode")
    if not encode:
        as_declared = _encode_counted if descriptor.is_extension else encode_declared
        slots = as_declared(descriptor, values)
    elif _takes_descriptor(encode) and "descriptor" not in values:  # else it means that argument
        slots = encode(descriptor, values)
    else:
        slots = call_by_name(encode, values)
    return Slots(
        *(tuple(as_slot_value(kind, entry) for entry in getattr(slots, kind)) for kind in KINDS)
    )


def implied_value(descriptor: Descriptor, implied: Parameter, arguments: Mapping[str, Any]) -> Any:
    """The value of a slot that has no parameter, such as a kernel size that the weights tell."""
    if not implied.derived_by:
        return implied.default
    derive = getattr(descriptor.kernels, implied.derived_by)
    value = call_by_name(derive, binding.for_rule(descriptor, arguments))
    if isinstance(value, tuple):
        return tuple(implied.default if entry is None else entry for entry in value)
    return implied.default if value is None else value


def _encoded(parameter: Parameter, value: Any) -> Any:
    if value is None or is_variable(value) or parameter.kind in ("tensor", "tensor_list"):
        return value
    if parameter.kind == "seed":
        return value if isinstance(value, int) else None
    if parameter.choices and parameter.kind == "integer":
        return parameter.choices.index(value)
    return parameter.plain(value)


def default_in(descriptor: Descriptor, slot: Slot) -> Any:
    """What fills `slot` when a caller skips it, or None if it cannot be skipped."""
    parameter = descriptor.reader(slot)
    if parameter is None or parameter.flag == slot:
        return _FILLERS[slot[0]]
    if parameter.default is REQUIRED or parameter.default is None:
        return None
    value = _encoded(parameter, parameter.default)
    if isinstance(value, tuple):
        start = next(index for kind, index in parameter.slots if kind == slot[0])
        value = value[(slot[1] - start) % len(value)] if value else None
    return None if value is None else as_slot_value(slot[0], value)


def _needs_tensor(parameter: Parameter, value: Any) -> bool:
    if parameter.argument_slot is None or parameter.input_index is None:
        return False
    inexact = type(value) is int and parameter.argument_slot[0] == "t_args" and abs(value) > 2**53
    return inexact or is_variable(value) or isinstance(value, np.generic)


def encode_declared(descriptor: Descriptor, values: Mapping[str, Any]) -> Slots:
    # ND4J tells from the number of inputs whether options are among them. So either all options are
    # passed as inputs, or none is.
    as_tensors = any(
        _needs_tensor(declared, values[declared.name]) for declared in descriptor.parameters
    )
    filled: dict[Slot, Any] = {}
    inputs: list[Any] = []
    among_inputs = set()
    skipped = None
    for parameter in descriptor.inputs.values():
        value = values[parameter.name]
        if value is None and parameter.absent_as is not None:
            value = np.asarray(parameter.absent_as, inputs[0].dtype)
        present = value is not None and (as_tensors or parameter.argument_slot is None)
        if parameter.flag is not None:
            filled[parameter.flag] = present
        elif not present:
            skipped = skipped or parameter.name
        elif skipped and (parameter.default is not REQUIRED or parameter.argument_slot):
            raise ValueError(f"ND4J's slots cannot hold {parameter.name} without {skipped}")
        if present:
            inputs += value if parameter.is_tensors else [value]
            among_inputs.add(parameter.name)
    for parameter in (*descriptor.parameters, *descriptor.implied):
        value, slot = values[parameter.name], parameter.argument_slot
        if slot is not None and value is not None and parameter.name not in among_inputs:
            for offset, item in enumerate(value if isinstance(value, tuple) else [value]):
                filled[slot[0], slot[1] + offset] = item

    def filler(slot: Slot) -> Any:
        default, owner = default_in(descriptor, slot), descriptor.reader(slot)
        if default is None and owner and owner.name not in among_inputs and owner.kind != "seed":
            raise ValueError(f"ND4J's slots cannot skip {owner.name} ({label(slot)})")
        return _FILLERS[slot[0]] if default is None else default

    lists = []
    for kind in KINDS[1:]:
        count = max((index + 1 for own, index in filled if own == kind), default=0)
        lists.append(
            [
                filled[kind, at] if (kind, at) in filled else filler((kind, at))
                for at in range(count)
            ]
        )
    return Slots(inputs, *lists)


def check_derived(descriptor: Descriptor, slots: Slots, arguments: Mapping[str, Any]) -> None:
    """Refuse slots that contradict the tensors, such as a kernel size unlike the weights'."""
    for implied in descriptor.implied:
        if implied.derived_by and implied.argument_slot:
            kind, start = implied.argument_slot
            derived = implied_value(descriptor, implied, arguments)
            for at, value in enumerate(derived if isinstance(derived, tuple) else [derived], start):
                given = slots.get(kind, at)
                if given is not None and given > 0 and value not in (given, implied.default):
                    raise ValueError(
                        f"{label((kind, at))} gives {implied.name} {given}, "
                        f"but the tensors give {convert.describe(derived)}"
                    )
