"""NumPy-style docstrings, in which schema text stays text."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable

from .layout import WIDTH
from .manual import Entry, Manual

_TEXT_WIDTH = WIDTH - 12
_LINE_MARK = re.compile(r"^(?:#(?= mypy:)|<(?=<{6}))", re.MULTILINE)
"""What starts a setting for mypy or a conflict for git, even on a line within a string."""


def _broken(text: str, first_indent: str, indent: str) -> list[str]:
    """Break at spaces. textwrap does more, and took a tenth of the generator's time."""
    lines, margin = [], first_indent
    while len(margin + text) > _TEXT_WIDTH and " " in text:
        cut = text.rfind(" ", 0, _TEXT_WIDTH - len(margin) + 1)
        cut = cut if cut > 0 else text.index(" ")
        lines.append(margin + text[:cut])
        text, margin = text[cut + 1 :], indent
    return [*lines, margin + text]


def _wrapped(text: str, indent: str = "", hanging: str = "") -> list[str]:
    if text.startswith("    "):
        lines = text.split("\n")
    elif len(indent + text) <= _TEXT_WIDTH:
        lines = [indent + text] if text else []
    else:
        lines = _broken(text, indent, indent + hanging)
    return [line.replace(">>>", "> > >") for line in lines]  # only examples run as doctests


def section(title: str, lines: list[str]) -> list[str]:
    return ["", title, "-" * len(title), *lines] if lines else []


def entries(listed: Iterable[Entry]) -> list[str]:
    return [line for entry in listed for line in _entry(entry)]


@functools.lru_cache(maxsize=4096)
def _entry(entry: Entry) -> tuple[str, ...]:
    return *_wrapped(f"{entry.name} : {entry.type}", hanging=" " * 8), *_wrapped(entry.text, "    ")


def prose(paragraphs: Iterable[str]) -> list[str]:
    return [line for paragraph in paragraphs for line in ("", *_wrapped(paragraph))][1:]


def manual_lines(manual: Manual) -> list[str]:
    slots = [line for slot in manual.slots for line in _wrapped(f"- {slot}", hanging="  ")]
    notes = prose(manual.notes) + (["", f"{manual.slots_title}:", "", *slots] if slots else [])
    return [
        *prose(manual.paragraphs),
        *section("Parameters", entries(manual.parameters)),
        *section("Returns", entries(manual.results)),
        *section("Notes", notes),
        *section("Examples", manual.example),
    ]


def _escaped(line: str) -> str:
    return printable(line.replace("\\", "\\\\").replace('"""', '\\"\\"\\"'))


def printable(line: str) -> str:
    if line.isprintable():
        return line
    return "".join(
        character if character.isprintable() else character.encode("unicode_escape").decode()
        for character in line
    )


def docstring(lines: list[str], indent: int = 4) -> str:
    """The lines as a string literal that stands at column `indent`."""
    margin = " " * indent
    whole = "".join(lines)
    is_plain = whole.isprintable() and "\\" not in whole and '"""' not in whole
    first, *rest = map(str.rstrip, lines if is_plain else map(_escaped, lines))
    if first.startswith('"'):
        first = "\\" + first
    if not rest and first.isascii() and len(first) <= _TEXT_WIDTH and first[-1:] not in '"\\':
        return f'"""{first}"""'
    if not rest:  # black would pull the closing quotes up
        rest = ["", "(The schema says no more.)"]
    body = "".join(f"{margin}{line}\n" if line else "\n" for line in rest)
    if not indent:
        body = _LINE_MARK.sub(lambda mark: f"\\x{ord(mark[0]):x}", body)
    return f'"""{first}\n{body}{margin}"""'
