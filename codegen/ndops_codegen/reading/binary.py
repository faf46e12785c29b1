"""Read a schema in protobuf's binary format."""

from typing import Any

from google.protobuf.message import DecodeError

from ..problems import Place, Report
from .node import Node, is_repeated
from .proto import op_list_class


def parse_binary(data: bytes, file: str, report: Report) -> Node | None:
    """The schema in `data`, or None if it holds none."""
    message: Any = op_list_class()()
    try:
        message.ParseFromString(data)
    except (DecodeError, UnicodeDecodeError):
        return None
    if not any(op.name for op in message.opList):
        return None
    return _node(message, Place(file), report)


def _node(message: Any, place: Place, report: Report) -> Node:
    node = Node(place)
    if message.DESCRIPTOR.name in ("ArgDescriptor", "Slot"):
        node.values["argType"] = "FLOAT"  # ND4J's proto3 writer leaves a zero out
    for field, value in message.ListFields():
        items = []
        for item in value if is_repeated(field) else [value]:
            if field.message_type:
                items.append(_node(item, place, report))
            elif not field.enum_type:
                items.append(item)
            elif item in field.enum_type.values_by_number:
                items.append(field.enum_type.values_by_number[item].name)
            else:
                report.add(place, "bad-value", f"{field.name} has the unknown value {item}")
        if items:
            node.values[field.name] = items if is_repeated(field) else items[0]
    return node
