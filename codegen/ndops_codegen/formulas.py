"""A checked formula, as a tree. Gradients and definitions are written in this one grammar."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from dataclasses import dataclass, field

from .problems import Place


class Operator(enum.StrEnum):
    ADD = "+"
    SUBTRACT = "-"
    MULTIPLY = "*"
    DIVIDE = "/"
    FLOOR_DIVIDE = "//"
    MODULO = "%"
    POWER = "**"
    MATMUL = "@"
    LESS = "<"
    LESS_EQUAL = "<="
    GREATER = ">"
    GREATER_EQUAL = ">="
    EQUAL = "=="
    NOT_EQUAL = "!="


class Prefix(enum.StrEnum):
    MINUS = "-"
    PLUS = "+"
    NOT = "not"


@dataclass(frozen=True)
class Callee:
    """An op that a formula calls."""

    name: str
    namespace: str
    function_name: str
    class_name: str
    is_own: bool
    """Whether it belongs to the schema at hand, and not to the catalogue."""


@dataclass(frozen=True, eq=False)
class Constant:
    value: bool | int | float | str | None

    def __eq__(self, other: object) -> bool:
        # 1, 1.0 and True are equal in Python, and mean different things to an op.
        return isinstance(other, Constant) and repr(self.value) == repr(other.value)

    def __hash__(self) -> int:
        return hash(self.value)


@dataclass(frozen=True)
class Name:
    """A value of the formula's scope."""

    name: str


@dataclass(frozen=True)
class Unary:
    operator: Prefix
    operand: Expression


@dataclass(frozen=True)
class Binary:
    left: Expression
    operator: Operator
    right: Expression


@dataclass(frozen=True)
class Items:
    """A sequence, as an argument of a call."""

    items: tuple[Expression, ...]


@dataclass(frozen=True)
class Call:
    callee: Callee
    arguments: tuple[Expression, ...]
    keywords: tuple[tuple[str, Expression], ...]


@dataclass(frozen=True)
class Pick:
    """One of a call's several outputs."""

    call: Call
    index: int


Expression = Constant | Name | Unary | Binary | Items | Call | Pick


def parts(expression: Expression) -> tuple[Expression, ...]:
    """The expressions directly inside this one."""
    match expression:
        case Unary(_, operand):
            return (operand,)
        case Binary(left, _, right):
            return left, right
        case Items(items):
            return items
        case Call(_, arguments, keywords):
            return (*arguments, *(value for _, value in keywords))
        case Pick(call, _):
            return (call,)
    return ()


def walk(expression: Expression) -> Iterator[Expression]:
    yield expression
    for part in parts(expression):
        yield from walk(part)


@dataclass(frozen=True)
class Formula:
    text: str
    place: Place = field(compare=False)
    tree: Expression = Constant(None)
    """What the text says, once it is checked."""

    @property
    def is_zero(self) -> bool:
        return isinstance(self.tree, Constant) and self.tree.value == 0

    @property
    def names(self) -> set[str]:
        return {part.name for part in walk(self.tree) if isinstance(part, Name)}

    @property
    def callees(self) -> set[Callee]:
        return {part.callee for part in walk(self.tree) if isinstance(part, Call)}
