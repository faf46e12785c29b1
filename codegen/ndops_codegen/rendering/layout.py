"""Lay code out as black would, so that black, which is slow, sees few statements.

What fits goes on one line. The rest gets a line for each item and a trailing comma,
which makes black keep that layout.
"""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

WIDTH = 88
_DOCSTRING = re.compile(r'^ +""".*?"""$', re.MULTILINE | re.DOTALL)
# Long lines that black would leave alone: a dict's entry of two names, and a `no_gradient` text.
_UNSPLITTABLE = re.compile(r' +"\w+": "\w+",| +no_gradient="[^"]*",')


class Group(NamedTuple):
    """Items in brackets: a call, a signature, a tuple, a list or a dict."""

    head: str
    items: Sequence[Code]
    tail: str = ")"


class Declaration(NamedTuple):
    """A parameter whose type is a union. black puts a long one in brackets."""

    name: str
    members: Sequence[Code]
    default: str
    """With its " = ", or empty."""


Code = str | Group | Declaration


def call(function: str, *arguments: Code) -> Group:
    return Group(f"{function}(", arguments)


def from_pattern(pattern: str, *values: str | Sequence[Code]) -> Group:
    """A statement from a pattern, in which each `{}` takes a string and `(*)` takes a list.

    For example, `"def {}(*):"` with `"f"` and `["x", "y"]` gives `def f(x, y):`.
    """
    head, _, tail = pattern.partition("(*)")
    at = head.count("{}")
    return Group(f"{head.format(*values[:at])}(", values[at], f"){tail.format(*values[at + 1 :])}")


def mapping(pairs: Mapping[str, object]) -> Group:
    items = [prefixed(f"{flat(literal(key))}: ", literal(value)) for key, value in pairs.items()]
    return Group("{", items, "}")


def tuple_of(items: Sequence[Code]) -> Group:
    return Group("(", items, ",)" if len(items) == 1 else ")")


def prefixed(prefix: str, code: Code) -> Code:
    if isinstance(code, Group):
        return Group(prefix + code.head, code.items, code.tail)
    return prefix + flat(code)


def flat(code: Code) -> str:
    if isinstance(code, str):
        return code
    if isinstance(code, Declaration):
        return f"{code.name}: {' | '.join(map(flat, code.members))}{code.default}"
    items = [item if isinstance(item, str) else flat(item) for item in code.items]
    return f"{code.head}{', '.join(items)}{code.tail}"


def lay_out(code: Code, indent: int = 0, suffix: str = "") -> str:
    """The code as it stands at column `indent`. The first line is not indented."""
    if isinstance(code, str):
        return code + suffix
    line = flat(code) + suffix
    if indent + len(line) <= WIDTH:
        return line
    inner = " " * (indent + 4)
    if isinstance(code, Declaration):
        union = " | ".join(map(flat, code.members))
        if len(inner + union) > WIDTH:
            members = [code.members[0], *(prefixed("| ", member) for member in code.members[1:])]
            union = f"\n{inner}".join(lay_out(member, indent + 4) for member in members)
        return f"{code.name}: (\n{inner}{union}\n{' ' * indent}){code.default}{suffix}"
    if not code.items:
        return line
    items = [
        f"{one}," if isinstance(one, str) else lay_out(one, indent + 4, ",") for one in code.items
    ]
    lines = f"\n{inner}".join([code.head, *items])
    return f"{lines}\n{' ' * indent}{code.tail.removeprefix(',')}{suffix}"


def literal(value: object) -> Code:
    """A Python literal in black's spelling, and in ASCII."""
    if isinstance(value, tuple):
        return tuple_of([literal(item) for item in value])
    if isinstance(value, str):
        if value.isascii() and value.isidentifier():
            return f'"{value}"'
        body = value.encode("unicode_escape").decode("ascii")
        quote = "'" if body.count('"') > body.count("'") else '"'
        return quote + body.replace(quote, "\\" + quote) + quote
    if isinstance(value, float) and not math.isfinite(value):
        return "_rt.NAN" if math.isnan(value) else "-_rt.INF" if value < 0 else "_rt.INF"
    return repr(value).replace("e+", "e") if isinstance(value, float) else repr(value)


def statement(code: Code, indent: int = 0, force: bool = False) -> str:
    """One statement or block header, laid out at column `indent` as black leaves it."""
    text = lay_out(code, indent)
    if not force and not _needs_black(" " * indent + text):
        return text
    # black formats only whole programs, so the statement is wrapped in one at its indentation.
    before = [f"{' ' * column}if 1:" for column in range(0, indent, 4)]
    after = [f"{' ' * indent}class C:"] if text.startswith("@") else []
    if after or text.endswith(":"):
        after.append(f"{' ' * indent}    pass")
    lines = _blackened("\n".join([*before, " " * indent + text, *after])).split("\n")
    return "\n".join(lines[len(before) : len(lines) - len(after)]).strip()


def tidy(definition: str) -> str:
    """The definition as black leaves it."""
    return _blackened(definition) if _needs_black(definition) else definition


def _needs_black(text: str) -> bool:
    if len(text) <= WIDTH or max(map(len, text.split("\n"))) <= WIDTH:
        return False
    lines = (_DOCSTRING.sub("", text) if '"""' in text else text).split("\n")
    return any(len(line) > WIDTH and not _UNSPLITTABLE.fullmatch(line) for line in lines)


@functools.lru_cache(maxsize=256)
def _blackened(program: str) -> str:
    import black  # slow to import, and slower to run
    from black.mode import Mode, TargetVersion

    # An explicit mode keeps the user's own black settings out.
    mode = Mode(target_versions={TargetVersion.PY311}, line_length=WIDTH)
    return black.format_str(program, mode=mode).rstrip("\n")
