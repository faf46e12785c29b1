"""A schema's `doc`, read as paragraphs, list items, code and maths."""

from __future__ import annotations

import enum
import itertools
import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Kind(enum.StrEnum):
    PARAGRAPH = enum.auto()
    ITEM = enum.auto()
    CODE = enum.auto()
    MATHS = enum.auto()


class Block(NamedTuple):
    text: str
    """A paragraph or an item is on one line. Code and maths keep their lines."""
    kind: Kind = Kind.PARAGRAPH
    mark: str = ""
    """An item's bullet or number, or the language of code."""
    depth: int = 0
    """How many list items it lies within."""


INLINE_MATHS = r"\$\$[^$`]+\$\$|\$(?=\S)[^$`]+(?<=[^\s\\])\$(?!\d)"
"""As in pandoc, the dollar signs must touch the formula, so "$5 or $6" stays text."""

_ITEM = re.compile(r"([-*+]|\d{1,3}[.)]) +(\S.*)")
_FENCE = re.compile(r"(`{3,}|~{3,}) *([\w+-]*)", re.ASCII)
_MATHS = re.compile(r"^ *\$\$([^$`]*)\$\$ *$", re.MULTILINE)
_MOST_DEPTH = 8


def blocks(doc: str) -> list[Block]:
    if not doc:
        return []
    if doc[0].isalpha() and "\n" not in doc:  # nearly all docs are one plain line
        return [Block(" ".join(doc.split()))]
    found: list[Block] = []
    lines = iter(doc.replace("\r\n", "\n").expandtabs(4).split("\n"))
    prose: list[str] = []
    for line in lines:
        if fence := _FENCE.fullmatch(line.strip()):
            _add_unfenced("\n".join(prose), found)
            found += _code(_until_closed(lines, fence[1]), fence[2] or "text")
            prose = []
        else:
            prose.append(line)
    _add_unfenced("\n".join(prose), found)
    return found


def _until_closed(lines: Iterator[str], fence: str) -> Iterator[str]:
    for line in lines:
        if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            return
        yield line


def _code(lines: Iterable[str], language: str = "") -> list[Block]:
    text = textwrap.dedent("\n".join(line.rstrip() for line in lines)).strip("\n")
    return [Block(text, Kind.CODE, language)] if text else []


def _add_unfenced(text: str, found: list[Block]) -> None:
    for at, part in enumerate(_MATHS.split(text)):
        if at % 2 == 0:
            _add_prose(part, found)
        elif lines := [line.strip() for line in part.split("\n") if line.strip()]:
            found.append(Block("\n".join(lines), Kind.MATHS))


def _add_prose(text: str, found: list[Block]) -> None:
    margins: list[int] = []  # the indentation of each enclosing list item
    code: list[str] = []
    for is_filled, group in itertools.groupby(text.split("\n"), lambda line: bool(line.strip())):
        if not is_filled:
            continue
        lines = list(group)
        is_indented = all(line.startswith("  ") for line in lines)
        is_deeper = not margins or _margin(lines[0]) >= margins[-1] + 6
        if found and is_indented and is_deeper and (code or not _ITEM.match(lines[0].strip())):
            code += [*lines, ""]
            margins.clear()
            continue
        found += _code(code)
        code.clear()
        for first, *rest in _parted_at_items(lines):
            while margins and _margin(first) < margins[-1] + 2:
                margins.pop()
            words, depth = " ".join(" ".join([first, *rest]).split()), len(margins)
            if item := _ITEM.match(first.strip()) and _ITEM.match(words):
                found.append(Block(item[2], Kind.ITEM, item[1], depth))
                margins += [_margin(first)] if depth < _MOST_DEPTH else []
            else:
                found.append(Block(words, depth=depth))
    found += _code(code)


def _margin(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _parted_at_items(lines: list[str]) -> list[list[str]]:
    parts = [lines[:1]]
    for line in lines[1:]:
        if _ITEM.match(line.strip()):
            parts.append([])
        parts[-1].append(line)
    return parts


def with_gaps(listed: Iterable[Block]) -> Iterator[tuple[bool, Block]]:
    """Each block, and whether a blank line precedes it. There is none between two list items."""
    previous = None
    for block in listed:
        yield previous is not None and not previous.kind == block.kind == Kind.ITEM, block
        previous = block


def fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
