"""Give an op of a foreign schema the catalogue's behaviour, under the file's names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..model import KINDS, Op, Parameter, Slot, SlotKind, ValueKind
from ..problems import Place, Report

MORE = tuple(f"more_{kind}" for kind in KINDS)


def linked_parameters(
    op_name: str, place: Place, declared: Sequence[Parameter], target: Op, report: Report
) -> tuple[Parameter, ...]:
    """The file's parameters, then `more_` ones for the slots that it leaves out."""
    parameters = [_linked(op_name, each, target, report) for each in declared]
    for kind in KINDS:
        first = max(
            (slot.at + 1 for each in declared for slot in each.slots if slot.kind == kind),
            default=0,
        )
        readers = _readers_from(target, Slot(kind, first))
        if kind == SlotKind.INPUTS:
            readers += _misnamed_inputs(declared, target)
        last = next((each for each in parameters if Slot(kind, first - 1) in each.slots), None)
        if not readers or (kind != SlotKind.INPUTS and last and last.many):
            continue
        names = ", ".join(dict.fromkeys(readers))
        doc = f"What the op reads beyond the schema's slots: {names}."
        parameters.append(
            Parameter(
                f"more_{kind}", ValueKind.RAW, (Slot(kind, first),), place, many=True, doc=doc
            )
        )
        report.add(
            place,
            "catalogue-mismatch",
            f"{op_name} also reads {Slot(kind, first)} onward ({names}); pass more_{kind}",
        )
    return tuple(sorted(parameters, key=lambda each: (each.is_keyword_only, each.is_variadic)))


def _misnamed_inputs(declared: Sequence[Parameter], target: Op) -> list[str]:
    """Inputs that the file names like an option that they are not, so that one name is too few."""
    return [
        reader.name
        for each in declared
        if each.input_index is not None
        and (reader := target.reader(Slot(SlotKind.INPUTS, each.input_index)))
        if any(target.reader(slot) not in (None, reader) for slot in each.slots)
    ]


def _readers_from(target: Op, first: Slot) -> list[str]:
    arguments = (*target.parameters, *target.implied)
    ends = [
        slot.at + (each.width or 1)
        for each in arguments
        for slot in (*each.slots, *filter(None, [each.flag]))
        if slot.kind == first.kind
    ]
    slots = [Slot(first.kind, at) for at in range(first.at, max([*ends, first.at + 1]))]
    return list(dict.fromkeys(reader.name for slot in slots if (reader := target.reader(slot))))


def _linked(op_name: str, parameter: Parameter, target: Op, report: Report) -> Parameter:
    readers = {slot: target.reader(slot) for slot in parameter.slots}
    if not any(readers.values()):
        report.add(
            parameter.place,
            "catalogue-mismatch",
            f"{op_name} never reads {parameter.slots[0]} ({parameter.schema_name!r})",
        )
    many = any(_takes_the_rest(slot, reader, target) for slot, reader in readers.items())
    meanings = dict.fromkeys(
        _meaning(slot, reader, target) for slot, reader in readers.items() if reader
    )
    doc = " ".join(
        [parameter.doc, *(meanings or ["The op never reads this slot, and refuses a value."])]
    )
    return Parameter(
        parameter.name,
        ValueKind.RAW,
        parameter.slots,
        parameter.place,
        parameter.schema_name,
        default=parameter.choices.index(parameter.default)
        if isinstance(parameter.default, str) and parameter.default in parameter.choices
        else parameter.default,
        many=many,
        doc=doc.strip(),
        deprecated=parameter.deprecated,
        former_names=parameter.former_names,
    )


def _takes_the_rest(slot: Slot, reader: Parameter | None, target: Op) -> bool:
    """Whether `slot` lies in the last list of its kind. roll's shift, before its axes, does not."""
    if slot.kind == SlotKind.INPUTS:
        return reader is not None and reader.is_tensors
    starts = [each.tail_start(slot.kind) or 0 for each in target.parameters]
    return reader is not None and reader.tail_start(slot.kind) == max(starts, default=0)


def _meaning(slot: Slot, reader: Parameter, target: Op) -> str:
    if slot == reader.flag:
        return f"Whether `{reader.name}` is among the inputs; by default, whether it is given."
    if reader.implied:
        return reader.doc or f"`{reader.name}`, which has no effect."
    start = next((own.at for own in reader.slots if own.kind == slot.kind), slot.at)
    part = f"[{slot.at - start}]" if reader.width and slot.kind != SlotKind.INPUTS else ""
    codes = ", ".join(f"{at} is {name}" for at, name in enumerate(reader.choices) if name)
    codes = f" ({codes})" if codes else ""
    return f"`{reader.name}{part}` of `{target.path}`{codes}: {reader.doc}".strip()


def linked_result(op: Op, target: Op, names_its_result: bool) -> Op:
    """The op with the catalogue's outputs, since ND4J's own lists of them are unreliable."""
    outputs = [each._replace(like="", dtype="", present_if="") for each in target.outputs]
    if names_its_result and len(op.outputs) == len(outputs):
        outputs = [
            each._replace(name=own.name) for each, own in zip(outputs, op.outputs, strict=True)
        ]
    result_name = op.result_name if names_its_result else target.result_name
    return replace(op, outputs=tuple(outputs), result_name=result_name if len(outputs) > 1 else "")
