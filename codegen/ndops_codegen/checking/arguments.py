"""Check one argDescriptor, and make a parameter of it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .. import naming
from ..model import Default, Dtypes, Formula, Meaning, Parameter, Role, Slot, SlotKind, ValueKind
from ..problems import Report, did_you_mean
from ..reading.node import Node

MAX_INDEX = 255
MAX_NAME = 200

_SLOT_KINDS = {
    "INPUT_TENSOR": SlotKind.INPUTS,
    "OUTPUT_TENSOR": SlotKind.OUTPUTS,
    "INT32": SlotKind.I_ARGS,
    "INT64": SlotKind.I_ARGS,
    "FLOAT": SlotKind.T_ARGS,
    "DOUBLE": SlotKind.T_ARGS,
    "BOOL": SlotKind.B_ARGS,
    "DATA_TYPE": SlotKind.D_ARGS,
    "STRING": SlotKind.S_ARGS,
}
_NUMERIC = (ValueKind.INTEGER, ValueKind.REAL, ValueKind.SCALAR, ValueKind.BOOLEAN, ValueKind.DTYPE)
# The kinds of value that each list can hold, the usual one first.
_VALUE_KINDS = {
    SlotKind.INPUTS: (ValueKind.TENSOR, ValueKind.TENSOR_LIST, ValueKind.TEXT, *_NUMERIC),
    SlotKind.OUTPUTS: (ValueKind.TENSOR, ValueKind.TENSOR_LIST),
    SlotKind.I_ARGS: (ValueKind.INTEGER, *_NUMERIC),
    SlotKind.T_ARGS: (ValueKind.REAL, *_NUMERIC),
    SlotKind.B_ARGS: (ValueKind.BOOLEAN,),
    SlotKind.D_ARGS: (ValueKind.DTYPE,),
    SlotKind.S_ARGS: (ValueKind.TEXT,),
}
_INTEGERS = ("int64Value", "int32Value")
_REALS = ("doubleValue", "floatValue", *_INTEGERS)
_FIELDS_BY_KIND = {
    ValueKind.INTEGER: _INTEGERS,
    ValueKind.REAL: _REALS,
    ValueKind.SCALAR: _REALS,
    ValueKind.BOOLEAN: ("boolValue",),
    ValueKind.TEXT: ("stringValue",),
    ValueKind.DTYPE: ("dataTypeValue",),
}
# Each field that holds a default, and the list whose values it has.
DEFAULT_FIELDS = {
    "doubleValue": SlotKind.T_ARGS,
    "floatValue": SlotKind.T_ARGS,
    "int64Value": SlotKind.I_ARGS,
    "int32Value": SlotKind.I_ARGS,
    "boolValue": SlotKind.B_ARGS,
    "stringValue": SlotKind.S_ARGS,
    "dataTypeValue": SlotKind.D_ARGS,
    "doubleValues": SlotKind.T_ARGS,
    "int64Values": SlotKind.I_ARGS,
    "boolValues": SlotKind.B_ARGS,
    "stringValues": SlotKind.S_ARGS,
}
_FURTHER_SLOTS = ("preferSlot", "fallbackSlot", "flagSlot")
_PLAIN_FIELDS = {"name", "argType", "argIndex", "argOptional", "doc"}
_DTYPE_NAMES = {"FLOAT": "float32", "DOUBLE": "float64", "STRING": "str"}


def usual_kind(slot_kind: SlotKind) -> ValueKind:
    return _VALUE_KINDS[slot_kind][0]


def dtype_name(data_type: str) -> str:
    return "" if data_type == "UNDEFINED" else _DTYPE_NAMES.get(data_type, data_type.lower())


def checked_name(node: Node, what: str, report: Report) -> str:
    name = node.text("name")
    if not name and ("name" in node or "name" not in node.places):
        report.add(node.place, "missing-name", f"this {what} has no name")
    if len(name) > MAX_NAME:
        report.add(node.at("name"), "too-large", f"a name may have {MAX_NAME} characters at most")
    return name[:MAX_NAME]


def identifier(node: Node, field: str, report: Report) -> str:
    """A field that names a function. It goes into generated code, so it must be an identifier."""
    name = node.text(field)
    if name and not (re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and naming.is_not_keyword(name)):
        report.add(
            node.at(field), "bad-field", f"{field} must name a Python function, not {name!r}"
        )
        return ""
    return name


def formula_in(node: Node, field: str) -> Formula | None:
    return Formula(node.text(field), node.at(field)) if field in node else None


def slot_kind_of(node: Node) -> SlotKind | None:
    kind = _SLOT_KINDS.get(node.get("argType"))
    return SlotKind.I_ARGS if kind == SlotKind.B_ARGS and node.get("convertBoolToInt") else kind


def with_arg_indexes(arguments: Sequence[Node]) -> list[Node]:
    """Number the arguments in the order written, in each list where none has an argIndex."""
    stated = {
        slot_kind_of(node) for node in arguments if "argIndex" in node.places or "argIndex" in node
    }
    if all(slot_kind_of(node) in stated for node in arguments):
        return list(arguments)
    further = [
        slot
        for node in arguments
        for field in _FURTHER_SLOTS
        if field in node
        for slot in ([node.get(field)] if field == "flagSlot" else node.all(field))
    ]
    taken = {(slot_kind_of(slot), slot.get("argIndex", 0)) for slot in further}
    following: dict[SlotKind | None, int] = {}
    result = []
    for node in arguments:
        kind = slot_kind_of(node)
        if kind not in stated:
            index = following.get(kind, 0)
            while (kind, index) in taken:
                index += 1
            following[kind] = index + (1 if kind == SlotKind.INPUTS else node.get("width", 1))
            written, node = node, Node(node.place)
            node.values, node.places = written.values | {"argIndex": index}, written.places
        result.append(node)
    return result


def slot_of(node: Node, report: Report) -> Slot | None:
    # A field that has a place but no value had a bad value, which the parser has reported.
    if "argType" not in node and "argType" not in node.places:
        name = f"argument {node.text('name')!r}" if "name" in node else "this slot"
        report.add(node.place, "missing-arg-type", f"{name} has no argType")
    index = node.get("argIndex", 0)
    if index < 0:
        report.add(node.at("argIndex"), "negative-index", f"argIndex {index} is negative")
    elif index > MAX_INDEX:
        report.add(node.at("argIndex"), "too-large", f"argIndex may be {MAX_INDEX} at most")
    elif "argType" in node:
        return Slot(_SLOT_KINDS[node.get("argType")], index)
    return None


def parse_argument(node: Node, report: Report) -> Parameter | None:
    """The parameter that a block declares, or None if it has no usable slot."""
    name = checked_name(node, "argument", report)
    own = slot_of(node, report)
    if own is None:
        return None
    if _PLAIN_FIELDS.issuperset(node.values) and _PLAIN_FIELDS.issuperset(node.places):
        # A fast path: nearly all of ND4J's blocks have only these fields, which need no checks.
        return Parameter(
            naming.parameter_name(name),
            usual_kind(own.kind),
            (own,),
            node.place,
            name,
            required=not node.get("argOptional"),
            doc=node.text("doc"),
            states_slot="argIndex" in node.places,
        )
    own = Slot(slot_kind_of(node) or own.kind, own.at)
    kind = _value_kind(node, own, report)
    slots = (
        *_more_slots(node, "preferSlot", kind, report),
        own,
        *_more_slots(node, "fallbackSlot", kind, report),
    )
    choices = tuple(node.all("choice"))
    implied = bool(node.get("fixed") or "derivedBy" in node)
    default = None if own.kind == SlotKind.OUTPUTS else _default(node, kind, choices, report)
    _check_combination(node, own, kind, report)
    if implied and (default is None or own.kind in (SlotKind.INPUTS, SlotKind.OUTPUTS)):
        report.add(node.place, "bad-field", f"{name!r} is no parameter, so it needs a plain value")
    return Parameter(
        name=naming.parameter_name(name),
        kind=kind,
        slots=slots,
        place=node.place,
        schema_name=name,
        required=default is None and not node.get("argOptional"),
        default=default,
        many=bool(node.get("isArray")),
        width=node.get("width", 0),
        choices=choices,
        dtypes=Dtypes[node.get("dtypes", "ANY")],
        operand=bool(node.get("operand")),
        flag=slot_of(node.get("flagSlot"), report) if "flagSlot" in node else None,
        absent_as=node.get("absentAs"),
        implied=implied,
        derived_by=identifier(node, "derivedBy", report),
        doc=node.text("doc"),
        gradient=formula_in(node, "gradient"),
        shape=formula_in(node, "shape"),
        is_positional=bool(node.get("positional")),
        states_slot="argIndex" in node.places,
        deprecated=node.get("deprecated"),
        meaning=_stated_meaning(node),
        former_names=tuple(
            sorted({naming.parameter_name(former) for former in node.all("formerName")})
        ),
    )


def _stated_meaning(node: Node) -> Meaning | None:
    if "means" not in node and "misnomer" not in node:
        return None
    role = Role.SLOT if node.get("means") == "" else Role.VALUE
    return Meaning(role, node.text("means"), is_misnomer=bool(node.get("misnomer")))


def _value_kind(node: Node, own: Slot, report: Report) -> ValueKind:
    usual = (
        ValueKind.BOOLEAN
        if node.get("convertBoolToInt") and own.kind == SlotKind.I_ARGS
        else usual_kind(own.kind)
    )
    kind = ValueKind[node.get("valueType", usual.name)]
    if kind not in _VALUE_KINDS[own.kind]:
        report.add(node.at("valueType"), "bad-field", f"{own} cannot hold a {kind.name}")
        return usual
    return kind


def _more_slots(node: Node, field: str, kind: ValueKind, report: Report) -> list[Slot]:
    slots = []
    for child in node.all(field):
        slot = slot_of(child, report)
        if slot and (slot.kind == SlotKind.OUTPUTS or kind not in _VALUE_KINDS[slot.kind]):
            report.add(child.place, "bad-field", f"{slot} cannot hold a {kind.name}")
        elif slot:
            slots.append(slot)
    return slots


def _default(node: Node, kind: ValueKind, choices: tuple[str, ...], report: Report) -> Default:
    given = [field for field in DEFAULT_FIELDS if field in node or field in node.places]
    if not given:
        return None
    allowed = _FIELDS_BY_KIND.get(kind, ())
    if choices and kind == ValueKind.INTEGER:
        allowed = ("stringValue", *allowed)
    if node.get("isArray") or "width" in node:
        allowed = (*allowed, *(f"{field}s" for field in allowed))
    for field in given:
        if field not in allowed or field != given[0]:
            advice = f"takes one {allowed[0]}" if allowed else "takes no default"
            message = f"{node.text('name')!r} {advice}, not {field}"
            report.add(node.at(field), "default-type", message)
    field = given[0]
    if field not in allowed:
        return None
    if field.endswith("s"):
        values = node.all(field)
        if len(values) != node.get("width", len(values)):
            message = f"{node.text('name')!r} takes {node.get('width')} values, not {len(values)}"
            report.add(node.at(field), "default-type", message)
        return tuple(map(float, values) if kind == ValueKind.REAL else values)
    value: Default = node.get(field)
    if value is None:  # its bad value is reported already
        return None
    if choices:
        if isinstance(value, int) and 0 <= value < len(choices):
            value = choices[value]
        if not value or value not in choices:
            hint = did_you_mean(str(value), choices)
            report.add(node.at(field), "default-type", f"{value!r} is none of the choices{hint}")
    elif kind == ValueKind.DTYPE:
        return dtype_name(str(value)) or None
    elif kind == ValueKind.REAL and isinstance(value, int):
        return float(value)
    return value


def _check_combination(node: Node, own: Slot, kind: ValueKind, report: Report) -> None:
    is_input_tensor = kind == ValueKind.TENSOR and own.kind == SlotKind.INPUTS
    takes_input = own.kind == SlotKind.INPUTS or any(
        slot.get("argType") == "INPUT_TENSOR"
        for slot in node.all("preferSlot") + node.all("fallbackSlot")
    )
    names = [name for name in node.all("choice") if name]
    is_single = not node.get("isArray") and "width" not in node
    flag_types = ("BOOL", "INT32", "INT64", None)
    needs = {
        "choice": (
            kind in (ValueKind.INTEGER, ValueKind.TEXT)
            and is_single
            and 0 < len(set(names)) == len(names),
            "one integer or string, with distinct names",
        ),
        "width": (
            kind.is_option and not node.get("isArray") and 0 < node.get("width", 1) <= MAX_INDEX,
            f"an option of 1 to {MAX_INDEX} values that is no isArray",
        ),
        "isArray": (kind != ValueKind.TENSOR_LIST, "anything but a TENSOR_LIST"),
        "dtypes": (is_input_tensor, "an input tensor"),
        "operand": (is_input_tensor, "an input tensor"),
        "gradient": (takes_input, "an argument that can be an input"),
        "flagSlot": (
            takes_input and node.get("flagSlot", node).get("argType") in flag_types,
            "an input, and names a BOOL or integer slot",
        ),
        "absentAs": (
            is_input_tensor and is_single and node.get("argOptional") and own.at > 0,
            "one optional input tensor, after the first input",
        ),
        "shape": (kind == ValueKind.TENSOR, "a tensor"),
        "positional": (own.kind != SlotKind.OUTPUTS, "a parameter"),
        "definition": (own.kind == SlotKind.OUTPUTS, "an output"),
        "like": (own.kind == SlotKind.OUTPUTS, "an output"),
        "dtypeFrom": (own.kind == SlotKind.OUTPUTS, "an output"),
        "presentIf": (own.kind == SlotKind.OUTPUTS, "an output"),
    }
    for field, (holds, target) in needs.items():
        if field in node and not holds:
            report.add(node.at(field), "bad-field", f"{field} is for {target}")
