"""Make an op's parameters and outputs from its argDescriptors, whatever their order."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from .. import naming
from ..model import Output, Parameter, Slot, SlotKind, ValueKind
from ..problems import Place, Report, did_you_mean
from ..reading.node import Node
from .arguments import dtype_name, formula_in, usual_kind

Declared = tuple[Node, Parameter]
_LISTS = tuple(SlotKind)


def slot_order(slot: Slot) -> tuple[int, int]:
    return _LISTS.index(slot.kind), slot.at


def check_slots(
    op_name: str, declared: Sequence[Declared], report: Report, minds_gaps: bool
) -> None:
    """Report slots that are claimed twice, and for one of ND4J's ops those that are skipped."""
    owners: dict[Slot, Parameter] = {}
    for node, parameter in declared:
        for slot in parameter.fixed_slots:
            if slot in owners:
                report.add(
                    node.place,
                    "duplicate-slot",
                    f"{op_name}: {slot} belongs to both {owners[slot].schema_name!r} "
                    f"and {parameter.schema_name!r}",
                )
            owners[slot] = parameter
    for slot, parameter in owners.items():
        before = Slot(slot.kind, slot.at - 1)
        if minds_gaps and slot.at and before not in owners:
            report.add(
                parameter.place, "slot-gap", f"{op_name}: {slot} is declared, but {before} is not"
            )


def merge_namesakes(parameters: Sequence[Parameter]) -> list[Parameter]:
    """Merge arguments of one name. ND4J declares `axis` twice if it may be an input or an iArg."""
    merged: list[Parameter] = []
    positions: dict[str, int] = {}
    for parameter in sorted(parameters, key=lambda parameter: slot_order(parameter.slots[0])):
        at = positions.get(parameter.schema_name)
        kinds = {slot.kind for slot in parameter.slots}
        if at is None or parameter.implied or kinds & {slot.kind for slot in merged[at].slots}:
            positions.setdefault(parameter.schema_name, len(merged))
            merged.append(parameter)
            continue
        first = merged[at]
        lead = parameter if first.kind == ValueKind.TENSOR else first
        merged[at] = lead._replace(
            slots=(*first.slots, *parameter.slots),
            doc=lead.doc or first.doc or parameter.doc,
            gradient=first.gradient or parameter.gradient,
            meaning=first.meaning or parameter.meaning,
        )
    return merged


def order_and_name(
    op_name: str, parameters: Sequence[Parameter], report: Report, taken: Sequence[str] = ()
) -> list[Parameter]:
    """Required parameters, then optional ones; within each, inputs first and by slot."""

    def position(parameter: Parameter) -> tuple[bool, tuple[int, int]]:
        slots = sorted(parameter.slots, key=slot_order)
        is_option = parameter.input_index is None
        return not parameter.required, slot_order(parameter.slots[0] if is_option else slots[0])

    ordered = _with_positional_options(sorted(parameters, key=position))
    seen: set[str] = set()
    keys = []
    for at, parameter in enumerate(ordered):
        keys.append(f"{at} again" if parameter.schema_name in seen else parameter.schema_name)
        seen.add(parameter.schema_name)
    names = naming.distinct_names(
        zip(keys, (parameter.name for parameter in ordered), strict=True), taken
    )
    named = [_named(parameter, names[key]) for key, parameter in zip(keys, ordered, strict=True)]
    _check_names(op_name, named, report)
    return named


def _with_positional_options(ordered: list[Parameter]) -> list[Parameter]:
    """An option that is `positional` stands among the optional inputs, where it is written."""

    def is_moved(parameter: Parameter) -> bool:
        return parameter.is_positional and not parameter.required and parameter.input_index is None

    result = [parameter for parameter in ordered if not is_moved(parameter)]
    for option in sorted(filter(is_moved, ordered), key=lambda parameter: parameter.place):
        later = (
            at
            for at, other in enumerate(result)
            if other.is_keyword_only or (not other.required and other.place > option.place)
        )
        result.insert(next(later, len(result)), option)
    return result


def _named(parameter: Parameter, name: str) -> Parameter:
    if parameter.name == name and name not in parameter.former_names:
        return parameter
    former_names = tuple(former for former in parameter.former_names if former != name)
    return parameter._replace(name=name, former_names=former_names)


def _check_names(op_name: str, parameters: Sequence[Parameter], report: Report) -> None:
    claimed = {parameter.name for parameter in parameters}
    for parameter in parameters:
        if not naming.is_plain_change(parameter.schema_name, parameter.name):
            message = f"{op_name}: argument {parameter.schema_name!r} is {parameter.name} in Python"
            report.add(parameter.place, "changed-name", message)
        for former in parameter.former_names:
            if former in claimed:
                message = f"{op_name}: the former name {former} is in use"
                report.add(parameter.place, "bad-field", message)
            claimed.add(former)


def with_seed(parameters: Sequence[Parameter], place: Place) -> list[Parameter]:
    """A random op takes a seed, whether or not ND4J has a slot for it."""
    declared = next((parameter for parameter in parameters if parameter.name == "seed"), None)
    seed = Parameter(
        "seed",
        ValueKind.SEED,
        tuple(slot for slot in declared.slots if slot.kind == SlotKind.I_ARGS) if declared else (),
        place,
        "seed",
        doc="An integer or a NumPy Generator. By default each call draws afresh.",
    )
    return [*(parameter for parameter in parameters if parameter is not declared), seed]


def build_outputs(
    op_name: str, declared: Sequence[Declared], parameters: Sequence[Parameter], report: Report
) -> tuple[Output, ...]:
    ordered = sorted(declared, key=lambda pair: pair[1].slots[0].at)
    wishes = [
        (str(at), naming.output_name(parameter.schema_name))
        for at, (_, parameter) in enumerate(ordered)
    ]
    names = naming.distinct_names(wishes)
    by_name = {parameter.schema_name: parameter for parameter in parameters} | {
        parameter.name: parameter for parameter in parameters
    }

    def referred(node: Node, field: str, kinds: Sequence[ValueKind] = ()) -> Parameter | None:
        if field not in node:
            return None
        name = node.text(field)
        fitting = {
            key: parameter
            for key, parameter in by_name.items()
            if not kinds or parameter.kind in kinds
        }
        if name not in fitting:
            allowed = [kind for kind in kinds if kind != ValueKind.TENSOR_LIST]
            what = f"{' or '.join(allowed)} argument".lstrip()
            message = f"{op_name}: {field} names no {what}: {name!r}{did_you_mean(name, fitting)}"
            report.add(node.at(field), "unknown-reference", message)
        return fitting.get(name)

    outputs: list[Output] = []
    claimed = set(names.values())
    for at, (node, declaration) in enumerate(ordered):
        like = referred(node, "like", (ValueKind.TENSOR, ValueKind.TENSOR_LIST))
        dtype_from = referred(node, "dtypeFrom", (ValueKind.DTYPE, ValueKind.TENSOR))
        switch = referred(node, "presentIf")
        if declaration.many and any(output.many for output in outputs):
            report.add(node.at("isArray"), "bad-field", f"{op_name}: only one output may be a list")
        if declaration.kind != usual_kind(SlotKind.OUTPUTS) and len(ordered) > 1:
            report.add(node.place, "bad-field", f"{op_name}: a TENSOR_LIST must be the only output")
        former = set(map(naming.output_name, node.all("formerName"))) - {names[str(at)]}
        for name in former & claimed:
            report.add(
                node.at("formerName"), "bad-field", f"{op_name}: the former name {name} is in use"
            )
        claimed |= former
        outputs.append(
            Output(
                name=names[str(at)],
                doc=declaration.doc,
                many=declaration.many,
                is_tensor_list=declaration.kind == ValueKind.TENSOR_LIST,
                optional=not declaration.many
                and bool(switch or node.get("argOptional") or (like and not like.required)),
                like=like.name if like else "",
                dtype=dtype_from.name
                if dtype_from
                else dtype_name(node.get("dataTypeValue", "UNDEFINED")),
                present_if=switch.name if switch else "",
                schema_name=declaration.schema_name,
                definition=formula_in(node, "definition"),
                shape=declaration.shape,
                former_names=tuple(sorted(former)),
            )
        )
    return tuple(outputs)


def check_operands(op_name: str, parameters: Sequence[Parameter], report: Report) -> None:
    operands = [parameter for parameter in parameters if parameter.operand and not parameter.many]
    for first, second in itertools.pairwise(operands):
        if first.dtypes != second.dtypes:
            report.add(
                second.place,
                "bad-field",
                f"{op_name}: operands {first.name} and {second.name} must allow the same dtypes",
            )


def like_their_inputs(
    outputs: Sequence[Output], parameters: Sequence[Parameter]
) -> tuple[Output, ...]:
    """An output `grad_<input>` is like that input, unless it says otherwise.

    An input that is not an operand may have any dtype, even an integer one. Its gradient then
    takes the dtype of the incoming gradient.
    """
    inputs = {f"grad_{one.name}": one for one in parameters if one.is_tensor}
    incoming = [
        one.name for one in inputs.values() if one.name.startswith("grad_") and one.required
    ]

    def completed(output: Output) -> Output:
        if output.like or output.name not in inputs:
            return output
        source = inputs[output.name]
        if source.absent_as is not None:  # the number in its place has a gradient too
            return output
        return output._replace(
            like=source.name,
            optional=output.optional or not (output.many or source.required),
            dtype=output.dtype or ("" if source.operand else next(iter(incoming), "")),
        )

    return tuple(map(completed, outputs))
