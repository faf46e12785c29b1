"""What the translator knows about a value without running anything.

That decides whether Python's own operator gives ndops' dtype, whether a condition can be decided
before a graph runs, and whether a value is weak. A weak value is a literal, an option or a size.
It takes the dtype of the tensor that it meets, so `x / sqrt(d)` keeps a float32 `x` float32.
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


class KnownFrom(enum.IntEnum):
    """What must be known to compute a value. A graph learns these in this order."""

    CALL = enum.auto()
    """Options, ranks, dtypes, and which arguments are present."""
    SIZES = enum.auto()
    """The sizes of axes, which a graph may leave free until it runs."""
    ELEMENTS = enum.auto()
    """The elements of tensors."""


class Elements(enum.Enum):
    FLOATS = enum.auto()
    """float32 or float64, since 16-bit inputs are widened."""
    BOOLEANS = enum.auto()
    ANY = enum.auto()


class StaticType(NamedTuple):
    kind: Kind
    source: KnownFrom = KnownFrom.CALL
    elements: Elements = Elements.ANY
    """The kind of elements that a tensor has, or that a dtype describes."""
    may_be_variable: bool = False
    """For a weak value: whether it may be a Variable in a graph, as a free size is."""
    may_be_none: bool = False
    items: tuple[StaticType, ...] = ()
    """For a list: the type of each item, or just one for all of them."""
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
    def item(self) -> StaticType:
        """What iterating over it gives."""
        if self.kind == Kind.LIST:
            return functools.reduce(either, self.items) if self.items else PLAIN
        kind = Kind.PLAIN if self.kind == Kind.VECTOR else self.kind
        return self._replace(kind=kind, may_be_none=False)


PLAIN = StaticType(Kind.PLAIN)
NONE = StaticType(Kind.NONE, may_be_none=True)
UNKNOWN = StaticType(Kind.UNKNOWN)
SIZE = StaticType(Kind.PLAIN, KnownFrom.SIZES, may_be_variable=True)


class Value(NamedTuple):
    """An expression, once it is translated."""

    code: ast.expr
    type: StaticType


def named(name: str, static_type: StaticType) -> Value:
    return Value(ast.Name(name), static_type)


def tensor(elements: Elements = Elements.ANY) -> StaticType:
    return StaticType(Kind.TENSOR, KnownFrom.ELEMENTS, elements)


def computed(kind: Kind, parts: Iterable[StaticType]) -> StaticType:
    """The type of a value that is computed from `parts`, and so is known when they all are."""
    listed = [PLAIN, *parts]
    source = max(part.source for part in listed)
    return StaticType(kind, source, may_be_variable=any(part.may_be_variable for part in listed))


def list_of(*items: StaticType) -> StaticType:
    return computed(Kind.LIST, items)._replace(items=items)


def either(first: StaticType, second: StaticType) -> StaticType:
    """The type of a value that may be either of the two, as in `a if c else b`."""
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
