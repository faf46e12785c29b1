"""The parameters and outputs of a linked op.

An op is linked if it has no kernel and no definition, and the catalogue has an op of its name. It
runs the catalogue's op, but keeps the argument names of its own schema file.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..model import (
    ARGUMENT_LISTS,
    Default,
    Meaning,
    Op,
    Output,
    Parameter,
    Role,
    Slot,
    SlotKind,
    ValueKind,
)
from ..problems import Report
from .linked_meanings import meaning_of

MORE = tuple(f"more_{kind}" for kind in ARGUMENT_LISTS)
_DOCS = {
    Role.RESULT_DTYPE: "The dtype that the result is converted to.",
    Role.NOT_IN_PLACE: "Only False: a result is never written over an input.",
    Role.UNREAD: "The op never reads this slot, and refuses a value.",
}


def linked_parameters(
    op: Op, optional: Collection[str], target: Op, report: Report
) -> tuple[Parameter, ...]:
    """The file's parameters, the catalogue's that it lacks, and `more_` ones for further slots.

    `optional` holds the schema names of the arguments that the file lets a call leave out.
    """
    own = [_linked(op.name, parameter, target, report) for parameter in op.parameters]
    parameters = [
        *_with_required_inputs(own, optional, target),
        *_by_catalogue_name(own, target),
        *_for_further_slots(op, own, target, report),
    ]
    if defaulted := [parameter for parameter in own if parameter.default is not None]:
        parameters = [_without_overruled_default(one, defaulted) for one in parameters]
    return tuple(sorted(parameters, key=lambda item: (item.is_keyword_only, item.is_variadic)))


def _linked(op_name: str, parameter: Parameter, target: Op, report: Report) -> Parameter:
    meaning = meaning_of(parameter, target, report)
    if meaning.role == Role.UNREAD:
        message = f"{op_name} never reads {parameter.slots[0]} ({parameter.schema_name!r})"
        report.add(parameter.place, "catalogue-mismatch", message)
    default = parameter.default
    if isinstance(default, str) and default in parameter.choices:
        default = parameter.choices.index(default)
    if default is None and (usual := _usual(parameter, meaning, target)) is not None:
        meaning = meaning._replace(usual=usual)
    return Parameter(
        parameter.name,
        ValueKind.RAW,
        parameter.slots,
        parameter.place,
        parameter.schema_name,
        default=default,
        many=any(_takes_the_rest(slot, target) for slot in parameter.slots),
        doc=f"{parameter.doc} {_explanation(parameter, meaning, target)}".strip(),
        gradient=parameter.gradient,
        deprecated=parameter.deprecated,
        former_names=parameter.former_names,
        meaning=meaning,
    )


def _usual(parameter: Parameter, meaning: Meaning, target: Op) -> Default:
    """The catalogue's default in this parameter's terms: `s_h` gets 1 from a stride of (1, 1)."""
    if meaning.role == Role.NOT_IN_PLACE:
        return False
    if meaning.role != Role.VALUE or meaning.is_misnomer:
        return None
    meant = target.parameter(meaning.target)
    if isinstance(meant.default, tuple) and meaning.part is not None:
        return meant.default[meaning.part] if meant.width else None
    is_switch = parameter.name.startswith("is_") or parameter.kind == ValueKind.BOOLEAN
    if is_switch and meant.default in meant.choices[:2]:
        return meant.default == meant.choices[1]
    return meant.default


def _without_overruled_default(parameter: Parameter, defaulted: Sequence[Parameter]) -> Parameter:
    """Drop the catalogue's default if the schema gives the option a default under another name.

    If `dimension` defaults to 1, the signature must not show `axis=-1`. That default no longer
    applies, and a caller who passed -1 would be taken to have left `axis` out.
    """
    meaning = parameter.meaning
    if not (meaning and parameter.means) or meaning.usual is None:
        return parameter
    is_overruled = any(
        other.meaning.part in (None, meaning.part) or meaning.part is None
        for other in defaulted
        if other.meaning and other.means == parameter.means
    )
    return parameter._replace(meaning=meaning._replace(usual=None)) if is_overruled else parameter


def _takes_the_rest(slot: Slot, target: Op) -> bool:
    """Whether `slot` lies in the last list of its kind. roll's shift, before its axes, does not."""
    reader = target.argument_at(slot)
    if reader is None or slot.kind == SlotKind.INPUTS:
        return reader is not None and reader.is_tensors
    return reader.many and reader.tail_start(slot.kind) == max(
        (parameter.tail_start(slot.kind) or 0 for parameter in target.parameters), default=0
    )


def _explanation(parameter: Parameter, meaning: Meaning, target: Op) -> str:
    if meaning.role in _DOCS:
        return _DOCS[meaning.role]
    if meaning.is_inverted:
        first, second = target.parameter(meaning.target).choices
        return (
            f'True is `{meaning.target}="{first}"`, and False is "{second}". A number is refused.'
        )
    if meaning.is_misnomer:
        held = next(filter(None, map(target.argument_at, parameter.slots))).name
        return f"A value is refused: despite this name, ND4J reads the slot as `{held}`."
    if meaning.role == Role.FLAG:
        return f"Whether `{meaning.target}` is among the inputs; by default, whether it is given."
    if meaning.role == Role.SLOT:
        return f"ND4J's {parameter.slots[0]}, as it stands. Parameters by name are clearer."
    if meaning.role == Role.IMPLIED:
        reader = next(filter(None, map(target.argument_at, parameter.slots)))
        return reader.doc or f"`{reader.name}`, which has no effect."
    meant = target.parameter(meaning.target)
    part = f"[{meaning.part}]" if meant.width and meaning.part is not None else ""
    codes = ", ".join(f"{at} is {name}" for at, name in enumerate(meant.choices) if name)
    title = f"`{meant.name}{part}` ({codes})" if codes else f"`{meant.name}{part}`"
    return meant.doc if title == f"`{parameter.name}`" else f"{title}: {meant.doc}"


def _with_required_inputs(
    own: Sequence[Parameter], optional: Collection[str], target: Op
) -> list[Parameter]:
    """Mark as required the leading inputs that every call needs.

    An input after an optional one stays optional. If a call skips an optional input, the
    positional inputs after it move down one slot, as they do in ND4J.
    """
    names = [parameter.means for parameter in own]
    parameters = list(own)
    for at, parameter in enumerate(own):
        if not parameter.means or parameter.schema_name in optional or not parameter.is_tensor:
            break
        meant = target.parameter(parameter.means)
        # A custom layout may find an option in a slot that the schema does not show.
        is_only_input = not meant.kind.is_option or not target.custom_slots
        is_only_input = is_only_input and meant.slots == (Slot(SlotKind.INPUTS, at),)
        if not (meant.required and is_only_input and names.count(meant.name) == 1):
            break
        parameters[at] = parameter._replace(required=True)
        if parameter.many:
            break
    return parameters


def _by_catalogue_name(own: Sequence[Parameter], target: Op) -> list[Parameter]:
    """The catalogue's parameters to add: its optional options, and whatever `own` cannot give."""
    taken = {name for parameter in own for name in (parameter.name, *parameter.former_names)}
    covering = {
        parameter.means: parameter.name
        for parameter in reversed(own)
        if parameter.gives_whole_value
    }

    def usual(meant: Parameter) -> Default:
        # A custom layout may read an empty slot otherwise than the catalogue's default.
        return None if target.custom_slots else meant.default

    return [
        Parameter(
            meant.name,
            ValueKind.RAW,
            (),
            meant.place,
            doc=f"Another name for `{covering[meant.name]}`."
            if meant.name in covering
            else meant.doc,
            meaning=Meaning(Role.VALUE, meant.name, by_name=True, usual=usual(meant)),
        )
        for meant in target.parameters
        if meant.name not in taken
        if meant.name not in covering or (meant.kind.is_option and not meant.required)
    ]


def _for_further_slots(
    op: Op, own: Sequence[Parameter], target: Op, report: Report
) -> list[Parameter]:
    parameters = []
    for kind in ARGUMENT_LISTS:
        if kind not in target.slot_counts:
            continue
        ends = [slot.at + 1 for parameter in own for slot in parameter.slots if slot.kind == kind]
        first = Slot(kind, max(ends, default=0))
        readers = _readers_from(target, first)
        if kind == SlotKind.INPUTS:
            readers += _misnamed_inputs(own, target)
        is_covered = kind != SlotKind.INPUTS and any(
            parameter.many and Slot(kind, first.at - 1) in parameter.slots for parameter in own
        )
        if not readers or is_covered:
            continue
        names = ", ".join(dict.fromkeys(readers))
        doc = f"ND4J's slots from {first} on, as they stand: {names}."
        parameters.append(
            Parameter(f"more_{kind}", ValueKind.RAW, (first,), op.place, many=True, doc=doc)
        )
        message = f"{op.name} also reads {first} onward ({names}); pass more_{kind}"
        report.add(op.place, "catalogue-mismatch", message)
    return parameters


def _misnamed_inputs(own: Sequence[Parameter], target: Op) -> list[str]:
    """Inputs that share their name in the file with an unrelated option, and so need another."""
    return [
        reader.name
        for parameter in own
        if parameter.input_index is not None
        and (reader := target.argument_at(Slot(SlotKind.INPUTS, parameter.input_index)))
        if any(target.argument_at(slot) not in (None, reader) for slot in parameter.slots)
    ]


def _readers_from(target: Op, first: Slot) -> list[str]:
    end = max(target.slot_counts[first.kind], first.at + 1)
    slots = [Slot(first.kind, at) for at in range(first.at, end)]
    return list(
        dict.fromkeys(reader.name for slot in slots if (reader := target.argument_at(slot)))
    )


def linked_outputs(op: Op, target: Op, names_its_result: bool) -> tuple[Output, ...]:
    """The catalogue's outputs, since ND4J's own lists of them are unreliable."""
    outputs = [
        output._replace(like="", dtype="", present_if="", definition=None, shape=None)
        for output in target.outputs
    ]
    if len(op.outputs) == len(outputs):
        outputs = [
            output._replace(
                name=own.name if names_its_result else output.name,
                doc=own.doc or output.doc,
                definition=own.definition,
                former_names=own.former_names or output.former_names,
            )
            for output, own in zip(outputs, op.outputs, strict=True)
        ]
    return tuple(outputs)
