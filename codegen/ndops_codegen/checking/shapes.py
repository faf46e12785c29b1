"""Check the `shape` of an op's tensors, and find where each named size can be read."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..formulas import syntax
from ..formulas.static_types import SIZE, StaticType, list_of
from ..formulas.syntax import FormulaError
from ..model import Formula, Op, Parameter, ValueKind
from ..problems import did_you_mean

MAX_WORDS = 64
_WORDS = "a number, a name, _, #name, *name, ..., ? or arithmetic with no spaces"


class Size(NamedTuple):
    """A name from a shape, such as `n` or `*batch`, and the code that reads it from an input."""

    python: str
    type: StaticType


def bad_shape(message: str) -> FormulaError:
    return FormulaError("bad-shape", message)


def name_in(word: str) -> str:
    """The name in `n`, `#n` or `*batch`, and else ""."""
    name = word[1:] if word[0] in "#*" else word
    return name if syntax.is_public(name) else ""


def is_variadic(word: str) -> bool:
    return word == "..." or word.startswith("*")


def is_arithmetic(word: str) -> bool:
    return not (word in ("_", "?", "...") or name_in(word) or _is_number(word))


def _is_number(word: str) -> bool:
    return word.isascii() and word.isdigit() and len(word) < 19


def words_of(shape: Formula, op: Op, is_output: bool) -> list[str]:
    """Split a shape into checked words, with each option under its Python name."""
    words = shape.text.split()
    if len(words) > MAX_WORDS or len(shape.text) > syntax.MAX_LENGTH:
        raise FormulaError("too-large", f"it is past the limit of {MAX_WORDS} words, or too long")
    if sum(map(is_variadic, words)) > 1 and not is_output:
        raise bad_shape("in an input, only one word may stand for several axes")
    for word in words:
        if word[0] in "#*" and not name_in(word):
            raise bad_shape(f"{word[:40]!r} is not allowed; a word is {_WORDS}, parted by spaces")
        if word == "?" and not is_output:
            raise bad_shape("? is for an output; write _ for any size")
        if word.startswith("#") and is_output:
            raise bad_shape(f"{word} is for an input; an output has one size")
    return [_with_python_name(word, op) for word in words]


def _with_python_name(word: str, op: Op) -> str:
    name = name_in(word)
    for parameter in op.parameters if name else ():
        if name in (parameter.name, parameter.schema_name, *parameter.former_names):
            is_list = bool(parameter.many or parameter.width)
            if parameter.kind != ValueKind.INTEGER or parameter.choices:
                raise bad_shape(
                    f"{name} is an argument, and no integer; give the size another name"
                )
            if is_list != word.startswith("*"):
                raise bad_shape(f"write {'*' * is_list}{name}, for the value of that option")
            return word.removesuffix(name) + parameter.name
    return word


def arithmetic(word: str) -> ast.expr:
    """Raises FormulaError."""
    try:
        tree = syntax.expression(word)
    except FormulaError:
        raise bad_shape(f"{word[:40]!r} is not allowed; a word is {_WORDS}") from None
    for part in ast.walk(tree):
        if isinstance(part, ast.Div):
            raise bad_shape(f"{word} may be a fraction; write // for /")
        if isinstance(part, ast.Tuple) or ("#" in word):
            raise bad_shape(f"{word[:40]!r} is no size; spaces part the words of a shape")
    return tree


def check_names(op: Op, inputs: dict[str, list[str]], words: list[str], is_output: bool) -> None:
    """Refuse `n` beside `*n`, and a name in an output's shape that no input or option gives."""
    given = {word.lstrip("#") for listed in inputs.values() for word in listed}
    for word in words:
        name = name_in(word)
        if name in op.parameters_by_name:
            continue
        if name and {name, f"*{name}"} <= {*given, word.lstrip("#")}:
            raise bad_shape(f"{name} stands for one size and for several")
        if is_output and (name or word == "...") and word not in given:
            hint = did_you_mean(word, filter(name_in, given))
            raise bad_shape(
                f"no input or integer option gives {word}{hint}; write ? if the values decide it"
            )


def sizes_of(op: Op, inputs: dict[str, list[str]]) -> dict[str, Size]:
    """For each name in the inputs' shapes: how a formula gets its value."""
    places: dict[str, list[tuple[Parameter, str, str]]] = {}
    for name, words in inputs.items():
        for word, axes in _axes(words):
            if name_in(word) and name_in(word) not in op.parameters_by_name:
                places.setdefault(name_in(word), []).append((op.parameter(name), word, axes))
    return {name: _size(found) for name, found in places.items()}


def _axes(words: list[str]) -> Iterator[tuple[str, str]]:
    """Each word, with the index or the slice of the axes that it stands for."""
    middle = next((at for at, word in enumerate(words) if is_variadic(word)), len(words))
    for at, word in enumerate(words):
        if at == middle:
            yield word, f"{at or ''}:{at + 1 - len(words) or ''}"
        else:
            yield word, str(at if at < middle else at - len(words))


def _size(places: list[tuple[Parameter, str, str]]) -> Size:
    sure = [place for place in places if place[0].required and not place[1].startswith("#")]
    parameter, word, axes = (sure or places)[0]
    tensor = f"{parameter.name}[0]" if parameter.many else parameter.name
    if is_variadic(word):
        absent = "" if sure else f"None if {parameter.name} is None else "
        return Size(f"{absent}_rt.sizes_of({tensor})[{axes}]", list_of(SIZE))
    if sure:
        return Size(f"_rt.size_at({tensor}, {axes})", SIZE)
    pairs = ", ".join(f"({parameter.name}, {axes})" for parameter, _, axes in places)
    return Size(f"_rt.size_among({pairs})", SIZE)
