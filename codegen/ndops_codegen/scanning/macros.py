"""Parse a C++ file, and find the bodies of libnd4j's op macros."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter
import tree_sitter_cpp
from tree_sitter import Node

# Comments and strings are matched only so that nothing inside them is.
_LANDMARK = re.compile(
    rb"""//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'
    |^[ \t]*\#[ \t]*(?P<directive>\w+)(?P<condition>(?:\\\r?\n|(?!/[/*])[^\n])*)
    |\b(?P<macro>(?:[A-Z]+_)*OP_IMPL|DECLARE_(?:SHAPE_FN|SYN|TYPES))\s*\((?P<arguments>[^()]*)\)""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)


class Macro(NamedTuple):
    name: str
    arguments: list[str]
    line: int
    body: Node | None


@functools.cache
def parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_cpp.language()))


def _blanked(text: bytes) -> bytes:
    return re.sub(rb"[^\n]", b" ", text)


def _as_plain_cpp(data: bytes) -> tuple[bytes, list[re.Match[bytes]]]:
    """The file without directives or disabled code, and with each macro made a function.

    No parser can follow a macro that stands for a function's head, or a directive that cuts
    through braces. Every byte keeps its position.
    """
    plain = bytearray(data)
    macros = []
    branches: list[bool | None] = []  # for each open #if: is it off, on, or not for us to know?
    off_since = 0
    for found in _LANDMARK.finditer(data):
        was_off = False in branches
        if found["directive"]:
            directive, known = (
                found["directive"],
                {b"0": False, b"false": False, b"1": True, b"true": True},
            )
            value = known.get(found["condition"].strip(b"() \t\r"))
            if directive.startswith(b"if"):
                branches.append(value if directive == b"if" else None)
            elif directive in (b"else", b"elif") and branches:
                branches[-1] = False if branches[-1] else value
            elif directive == b"endif" and branches:
                branches.pop()
            start = off_since if was_off else found.start()
            plain[start : found.end()] = _blanked(data[start : found.end()])
            off_since = found.end()
        elif found["macro"] and not was_off:
            plain[found.start() : found.end()] = b"int f()" + _blanked(found[0][7:])
            macros.append(found)
    return bytes(plain), macros


def macros_in(data: bytes) -> Iterator[Macro]:
    plain, macros = _as_plain_cpp(data)
    if not macros:
        return
    root = parser().parse(plain).root_node
    for found in macros:
        node = root.descendant_for_byte_range(found.start(), found.start() + 7)
        body = (
            node.child_by_field_name("body")
            if node and node.type == "function_definition"
            else None
        )
        arguments = _COMMENT.sub(b"", found["arguments"]).decode(errors="replace").split(",")
        line = data.count(b"\n", 0, found.start()) + 1
        yield Macro(found["macro"].decode(), list(map(str.strip, arguments)), line, body)
