"""What the translator knows of a value without running anything.

That decides three things: whether Python's own operator gives ndops' dtype, whether a value is
weak, and whether a condition can be decided before a graph runs.
"""

from __future__ import annotations

import ast
import enum
import functools
from collections.abc import Iterable
from typing import NamedTuple


class Kind(enum.Enum):
    PLAIN = enum.auto()
    """A weak number, or a boolean, a string or a dtype."""
    VECTOR = enum.auto()
    """A list option, or arithmetic on one. It is a weak tensor."""
    LIST = enum.auto()
    """A list or a tuple, which behaves as in Python."""
    TENSOR = enum.auto()
    NONE = enum.auto()
    UNKNOWN = enum.auto()


class Source(enum.IntEnum):
    """The latest thing that a value rests on."""

    CALL = enum.auto()
    """Options, ranks, dtypes, and which arguments are present."""
    SIZES = enum.auto()
    ELEMENTS = enum.auto()


class Elements(enum.Enum):
    FLOATS = enum.auto()
    """float32 or float64, since 16-bit inputs are widened."""
    BOOLEANS = enum.auto()
    ANY = enum.auto()


class Sort(NamedTuple):
    kind: Kind
    source: Source = Source.CALL
    elements: Elements = Elements.ANY
    """Those of a tensor; or for a dtype, those that it stands for."""
    may_be_variable: bool = False
    """For a weak value: whether a graph may hold it, as it does a free size."""
    may_be_none: bool = False
    items: tuple[Sort, ...] = ()
    """For a list: the sort of each item, or just one for all of them."""
    fields: tuple[str, ...] = ()
    """For an op's several outputs: the name of each item."""

    @property
    def is_weak(self) -> bool:
        if self.kind == Kind.LIST:
            return all(item.is_weak for item in self.items)
        return self.kind in (Kind.PLAIN, Kind.VECTOR, Kind.NONE)

    @property
    def is_float(self) -> bool:
        """Whether it is a tensor of floats, or a list of such."""
        if self.kind == Kind.LIST:
            return bool(self.items) and self.item.is_float
        return self.kind == Kind.TENSOR and self.elements == Elements.FLOATS

    @property
    def item(self) -> Sort:
        """What iterating over it gives."""
        if self.kind == Kind.LIST:
            return functools.reduce(either, self.items) if self.items else PLAIN
        kind = Kind.PLAIN if self.kind == Kind.VECTOR else self.kind
        return self._replace(kind=kind, may_be_none=False)


PLAIN = Sort(Kind.PLAIN)
NONE = Sort(Kind.NONE, may_be_none=True)
UNKNOWN = Sort(Kind.UNKNOWN)
SIZE = Sort(Kind.PLAIN, Source.SIZES, may_be_variable=True)


class Value(NamedTuple):
    """An expression, once it is translated."""

    code: ast.expr
    sort: Sort


def named(name: str, sort: Sort) -> Value:
    return Value(ast.Name(name), sort)


def tensor(elements: Elements = Elements.ANY) -> Sort:
    return Sort(Kind.TENSOR, Source.ELEMENTS, elements)


def computed(kind: Kind, parts: Iterable[Sort]) -> Sort:
    """A value of that kind, which rests on all that its parts rest on."""
    listed = [PLAIN, *parts]
    source = max(part.source for part in listed)
    return Sort(kind, source, may_be_variable=any(part.may_be_variable for part in listed))


def list_of(*items: Sort) -> Sort:
    return computed(Kind.LIST, items)._replace(items=items)


def either(first: Sort, second: Sort) -> Sort:
    """All that is known of a value that is one of the two."""
    if first == second:
        return first
    if Kind.NONE in (first.kind, second.kind):
        return (second if first.kind == Kind.NONE else first)._replace(may_be_none=True)
    kinds = {first.kind, second.kind}
    if kinds == {Kind.LIST}:
        pairs = zip(first.items, second.items, strict=False)
        is_alike = len(first.items) == len(second.items)
        items = [either(*pair) for pair in pairs] if is_alike else [either(first.item, second.item)]
        joined = list_of(*items)._replace(fields=first.fields * (first.fields == second.fields))
    elif len(kinds) == 1:
        joined = computed(first.kind, (first, second))
        if first.elements == second.elements:
            joined = joined._replace(elements=first.elements)
    else:
        is_weak = first.is_weak and second.is_weak
        joined = computed(Kind.VECTOR if is_weak else Kind.UNKNOWN, (first, second))
    return joined._replace(may_be_none=first.may_be_none or second.may_be_none)


def called(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function), list(arguments), [])
