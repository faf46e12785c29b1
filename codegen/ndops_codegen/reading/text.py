"""Read protobuf's text format.

`text_format.Parse` keeps no positions and stops at the first mistake, so this walks the
tokens itself, guided by the descriptors of op.proto.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from google.protobuf import text_format

from ..problems import Place, Report, did_you_mean
from . import literals
from .node import Node, is_repeated
from .proto import op_list_class
from .tokens import Tokens, is_closed

MAX_DEPTH = 32
_WITH_LIST_FORMS = ("int64Value", "doubleValue", "boolValue", "stringValue")
_CLOSERS = {"{": "}", "<": ">"}


class _Stop(Exception):
    """A mistake that reading cannot go past."""

    def __init__(self, place: Place, message: str, rule: str = "syntax") -> None:
        self.problem = place, rule, message


class _Field(NamedTuple):
    repeated: bool
    message: Any
    parse: Callable[[str], Any] | None
    """How to read a token. None for a string."""
    expected: str


@functools.cache
def _fields(descriptor: Any) -> dict[str, _Field]:
    return {field.name: _field(field) for field in descriptor.fields}


def _field(field: Any) -> _Field:
    parse: Callable[[str], Any] | None = None
    expected = "a block in braces" if field.message_type else "a string in quotes"
    if field.enum_type:
        expected = f"one of {', '.join(field.enum_type.values_by_name)}"
        parse = functools.partial(_enum_name, field.enum_type)
    elif field.type == field.TYPE_BOOL:
        parse, expected = literals.boolean, "true or false"
    elif field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
        parse, expected = text_format.ParseFloat, "a number"
    elif field.type in (field.TYPE_INT32, field.TYPE_INT64):
        is_long = field.type == field.TYPE_INT64
        parse = functools.partial(literals.integer, is_long=is_long)
        expected = f"a {64 if is_long else 32}-bit integer"
    return _Field(is_repeated(field), field.message_type, parse, expected)


def _enum_name(enum: Any, token: str) -> str:
    if token in enum.values_by_name:
        return token
    return str(enum.values_by_number[literals.integer(token)].name)


@functools.lru_cache(maxsize=256)
def _unknown(name: str, descriptor: Any) -> str:
    hint = did_you_mean(name, _fields(descriptor))
    if name.startswith("default") and descriptor.name == "ArgDescriptor":
        hint = "; write a default as int64Value, doubleValue, boolValue or stringValue"
    return f"{descriptor.name} has no field {name}{hint}"


class _Parser:
    def __init__(self, text: str, file: str, report: Report) -> None:
        self._tokens = Tokens(text, file)
        self._here = self._tokens.place
        self._report = report
        self._open: list[tuple[str, Place]] = []

    def _unexpected(self, expected: str) -> _Stop:
        token = self._tokens.token
        if not token:
            if not self._open:
                return _Stop(self._here(), f"the file is cut off: it ends before {expected}")
            name, place = self._open[-1]
            return _Stop(
                place, f"the file is cut off, or a brace is missing: this {name} never ends"
            )
        if token == "`":
            return _Stop(self._here(), "this is a Markdown code fence; remove the lines with ```")
        if token in "\u201c\u201d\u2018\u2019":
            return _Stop(
                self._here(), 'this is a typographic quote; write strings in plain "quotes"'
            )
        if token == "/":
            return _Stop(self._here(), "comments start with #, not //")
        return _Stop(self._here(), f"expected {expected}, found {token[:40]!r}")

    def message(self, descriptor: Any, node: Node, closer: str) -> Node:
        """Read fields up to `closer`. With no descriptor, read past them."""
        tokens = self._tokens
        fields = _fields(descriptor) if descriptor else {}
        while tokens.token != closer:
            name, place = tokens.token, self._here()
            if name == "[":
                name = self._extension_name()
            elif not name.isidentifier():
                raise self._unexpected("a field name")
            tokens.advance()
            field = fields.get(name)
            if tokens.token == ":":
                tokens.advance()
            elif tokens.token not in ("{", "<", "["):
                raise self._unexpected(f"':' after {name}")
            if field is None and fields:
                if name == "opList":
                    raise _Stop(place, "an opList inside another block; a '}' is missing before it")
                self._report.add(place, "unknown-field", _unknown(name, descriptor))
            if tokens.token == "[":
                self._list(node, name, field, place)
            else:
                self._value(node, name, field, place)
            if tokens.token in (",", ";"):
                tokens.advance()
            if not closer:
                node.places.setdefault(name, place)
        return node

    def _extension_name(self) -> str:
        """Read `[a.b]` or `[host/a.b]` up to its last token. No such field is known."""
        tokens, name = self._tokens, ""
        tokens.advance()
        while tokens.token != "]" or not name:
            if not (tokens.token[:1].isalnum() or tokens.token[:1] in (".", "/", "_")):
                raise self._unexpected("the name of an extension, and then ']'")
            name += tokens.token
            tokens.advance()
        return f"[{name}]"

    def _list(self, node: Node, name: str, field: _Field | None, place: Place) -> None:
        if field and field.repeated:
            node.places.setdefault(name, place)  # an empty list leaves no other trace
        self._tokens.advance()
        while not self._tokens.take("]"):
            self._value(node, name, field, self._here())
            if not self._tokens.take(",") and self._tokens.token != "]":
                raise self._unexpected("',' or ']'")

    def _value(self, node: Node, name: str, field: _Field | None, place: Place) -> None:
        tokens = self._tokens
        token = tokens.token
        value: Any = None
        if token in _CLOSERS:
            block = self._block(name, field.message if field else None, place)
            value = block if field and field.message else None
        elif token[:1] in ("'", '"'):
            start, data = self._here(), self._string()
            if field and not field.parse and not field.message:
                value = self._decoded(data, start)
        elif _starts_word(token):
            tokens.advance()
            if token == "-":  # a sign may stand apart from its number
                if not _starts_word(tokens.token):
                    raise self._unexpected("a number after '-'")
                token += tokens.token
                tokens.advance()
            try:
                value = field.parse(token) if field and field.parse else None
            except (ValueError, KeyError):
                value = None
        else:
            raise self._unexpected(f"a value for {name}")
        if field is None:
            return
        if value is None:
            rule = "default-type" if name.endswith("Value") else "bad-value"
            self._report.add(place, rule, f"{name} takes {field.expected}, not {token[:40]}")
        elif field.repeated:
            node.append(name, value, place)
        elif name in node.values:
            hint = f"; a list goes in {name}s" if name in _WITH_LIST_FORMS else ""
            self._report.add(place, "bad-value", f"{name} is given twice in one block{hint}")
        else:
            node.values[name] = value
        node.places.setdefault(name, place)

    def _block(self, name: str, descriptor: Any, place: Place) -> Node:
        if len(self._open) >= MAX_DEPTH:
            raise _Stop(place, f"blocks are nested past the limit of {MAX_DEPTH}", "unreadable")
        closer = _CLOSERS[self._tokens.token]
        self._tokens.advance()
        self._open.append((name, place))
        node = self.message(descriptor, Node(place), closer)
        self._open.pop()
        self._tokens.advance()
        return node

    def _string(self) -> bytes:
        """Adjacent strings are one, as in C."""
        parts = []
        while (token := self._tokens.token)[:1] in ("'", '"'):
            if not is_closed(token):
                raise _Stop(self._here(), "this string is cut off: it has no closing quote")
            try:
                parts.append(literals.string_bytes(token[1:-1]))
            except literals.BadEscape as escape:
                message = rf"bad escape {escape}; write a backslash as \\"
                self._report.add(self._here(), "bad-value", message)
                parts.append(token[1:-1].encode())
            self._tokens.advance()
        return b"".join(parts)

    def _decoded(self, data: bytes, place: Place) -> str:
        try:
            return data.decode()
        except UnicodeDecodeError:
            self._report.add(place, "bad-value", "the escapes in this string are not UTF-8")
            return data.decode(errors="replace")


def _starts_word(token: str) -> bool:
    return token[:1].isalnum() or token[:1] in ("+", "-", ".", "_")


def parse_text(text: str, file: str, report: Report, descriptor: Any = None) -> Node | None:
    """The schema in `text`, or None if it could not be read to its end."""
    own = Report()
    root = Node(Place(file, 1, 1))
    complete = True
    try:
        _Parser(text, file, own).message(descriptor or op_list_class().DESCRIPTOR, root, "")
    except _Stop as stop:
        own.add(*stop.problem)
        complete = False
    if complete and not root.values and not own.errors:
        first = next(iter(root.places), None)
        cause = (
            "the file is empty, or holds only comments"
            if first is None
            else f"this is some other kind of pbtxt: it starts with {first}, "
            "where an op schema has opList blocks"
        )
        report.add(root.at(first or ""), "unreadable", cause)
        return None
    for problem in own.problems:
        report.add(problem.place, problem.rule, problem.message)
    return root if complete else None
