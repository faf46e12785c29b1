"""NumPy-style docstrings. A schema's text is escaped, so that it cannot become code."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable

from .doc_blocks import INLINE_MATHS, Block, Kind, fenced, with_gaps
from .layout import WIDTH
from .op_docs import Entry, OpDocs

_TEXT_WIDTH = WIDTH - 12
_LINE_MARK = re.compile(r"^(?:#(?= mypy:)|<(?=<{6}))", re.MULTILINE)
"""Line starts that mypy reads as a setting, or git as a conflict, even inside a string."""
_UNBROKEN = re.compile(rf"{INLINE_MATHS}|\[[^\[\]]+\](?=\()")
"""The spans that must stay on one line: maths, and the label of a link."""


def _broken(text: str, first_indent: str, indent: str) -> list[str]:
    """Wrap the text at spaces. textwrap would take a tenth of the generator's time."""
    lines, margin = [], first_indent
    while len(margin + text) > _TEXT_WIDTH and " " in text:
        cut = text.rfind(" ", 0, _TEXT_WIDTH - len(margin) + 1)
        cut = cut if cut > 0 else text.index(" ")
        lines.append(margin + text[:cut])
        text, margin = text[cut + 1 :], indent
    return [*lines, margin + text]


def _wrapped(text: str, first_indent: str, indent: str) -> list[str]:
    if len(first_indent + text) <= _TEXT_WIDTH:
        return [first_indent + text]
    if "$" not in text and "](" not in text:
        return _broken(text, first_indent, indent)
    # The text has no line ends, so they can stand in for the spaces at which it must not break.
    text = _UNBROKEN.sub(lambda span: span[0].replace(" ", "\n"), text)
    return [line.replace("\n", " ") for line in _broken(text, first_indent, indent)]


def _block_lines(block: Block, indent: str) -> list[str]:
    indent += "    " * block.depth
    if block.kind == Kind.PARAGRAPH:
        return _wrapped(block.text, indent, indent)
    if block.kind == Kind.ITEM:
        return _wrapped(block.text, f"{indent}{block.mark} ", f"{indent} {' ' * len(block.mark)}")
    if block.kind == Kind.MATHS:
        text = f"$$\n{block.text}\n$$" if "\n" in block.text else f"$${block.text}$$"
    elif block.mark:
        text = fenced(block.text, block.mark)
    else:
        text, indent = block.text, indent + "    "
    return [indent + line if line else "" for line in text.split("\n")]


def prose(blocks: Iterable[Block], indent: str = "") -> list[str]:
    lines: list[str] = []
    for has_gap, block in with_gaps(blocks):
        lines += [""] if has_gap else []
        lines += _block_lines(block, indent)
    return list(map(_without_prompt, lines)) if ">>>" in "".join(lines) else lines


def _without_prompt(line: str) -> str:
    """Defuse a `>>>` in prose, since only an op's example should run as a doctest."""
    return line.replace(">>>", "> > >") if line.lstrip().startswith(">>>") else line


def section(title: str, lines: list[str]) -> list[str]:
    return ["", title, "-" * len(title), *lines] if lines else []


def entries(listed: Iterable[Entry]) -> list[str]:
    return [line for entry in listed for line in _entry(entry)]


@functools.lru_cache(maxsize=4096)
def _entry(entry: Entry) -> tuple[str, ...]:
    return *_wrapped(f"{entry.name} : {entry.type}", "", " " * 8), *prose(entry.blocks, "    ")


def docstring_lines(manual: OpDocs) -> list[str]:
    return [
        *prose(manual.description),
        *section("Parameters", entries(manual.parameters)),
        *section("Returns", entries(manual.results)),
        *section("Notes", prose(manual.notes)),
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
    # With no line at the margin, black would pull the closing quotes up, or dedent the rest.
    if not any(line[:1].strip() for line in rest):
        rest += ["", "(The schema says no more.)"]
    body = "".join([f"{margin}{line}\n" if line else "\n" for line in rest])
    if not indent:
        body = _LINE_MARK.sub(lambda mark: f"\\x{ord(mark[0]):x}", body)
    return f'"""{first}\n{body}{margin}"""'
