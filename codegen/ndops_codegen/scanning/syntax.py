"""Small questions about a C++ syntax tree."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

_CASTS = re.compile(r"(?:\w+::)*(?:\w+_cast<.*>|bool|int|float|double|LongType|Unsigned|DataType)")
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[fFlLuU]*")
_SAME_NAMES = ["DOUBLE", "BFLOAT16", "BOOL"]
_SAME_NAMES += [f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
_DATA_TYPES = {"FLOAT32": "FLOAT", "HALF": "FLOAT16", "UTF8": "STRING"}
_DATA_TYPES |= {name: name for name in _SAME_NAMES}


class DataType(str):
    """A name of op.proto's DataType."""


def text(node: Node | None) -> str:
    return "" if node is None or node.text is None else node.text.decode(errors="replace")


def field(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def operands(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def enclosing(node: Node, body: Node) -> Iterator[tuple[Node, Node]]:
    """Each (child, parent) on the way from `node` up to `body`."""
    while node != body and (parent := node.parent) is not None:
        yield node, parent
        node = parent


def wrapped(node: Node) -> Node | None:
    """What stands inside parentheses or a cast."""
    if node.type == "parenthesized_expression":
        return next(iter(operands(node)), None)
    if node.type == "cast_expression":
        return field(node, "value")
    if node.type == "call_expression" and _CASTS.fullmatch(text(field(node, "function"))):
        return next(iter(operands(field(node, "arguments"))), None)
    return None


def bare(node: Node) -> Node:
    while (inner := wrapped(node)) is not None:
        node = inner
    return node


def literal(node: Node | None) -> bool | int | float | str | None:
    written = text(node and bare(node))
    if written in ("true", "false"):
        return written == "true"
    if number := _NUMBER.fullmatch(written.replace(" ", "")):
        return int(number[1]) if number[1].lstrip("+-").isdigit() else float(number[1])
    if re.fullmatch(r'"[^"\\]*"', written):
        return written[1:-1]
    name = _DATA_TYPES.get(written.rpartition("::")[2].strip())
    return DataType(name) if name and "::" in written else None


def variable_name(node: Node | None) -> str:
    """The variable that a declarator declares, or that an assignment writes to or into."""
    while node is not None and node.type != "identifier":
        if node.type not in (
            "pointer_declarator",
            "reference_declarator",
            "array_declarator",
            "subscript_expression",
        ):
            return ""
        node = field(node, "declarator") or field(node, "argument") or operands(node)[-1]
    return text(node)


def occurrences(body: Node, pattern: str) -> Iterator[Node]:
    """The identifiers in `body` that `pattern` matches, in order. Comments hold none."""
    for found in re.finditer(rf"\b(?:{pattern})\b".encode(), body.text or b""):
        node = body.descendant_for_byte_range(
            body.start_byte + found.start(), body.start_byte + found.end()
        )
        if node is not None and node.type.endswith("identifier"):
            yield node
