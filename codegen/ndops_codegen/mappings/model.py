"""A checked mapping. Its formulas are Python's syntax trees, of the forms in formulas.py."""

from __future__ import annotations

import ast
import enum
from dataclasses import dataclass, field
from typing import NamedTuple

from ..model import Default, Module, Plain
from ..problems import Place


class Arity(enum.StrEnum):
    ONE = "one"
    OPTIONAL = "optional"
    MANY = "many"


class Input(NamedTuple):
    name: str
    arity: Arity


class Attribute(NamedTuple):
    name: str
    kind: str
    required: bool
    default: Default = None
    choices: tuple[Plain, ...] = ()


class Signature(NamedTuple):
    inputs: tuple[Input, ...]
    attributes: tuple[Attribute, ...]


class Assignment(NamedTuple):
    targets: tuple[str, ...]
    """Names, of which one may start with `*`."""
    value: ast.expr | None
    """None for the outputs of a function."""


class Requirement(NamedTuple):
    text: str
    value: ast.expr


class Target(NamedTuple):
    """An op of ONNX that the export may write."""

    inputs: tuple[Input, ...]
    attributes: tuple[str, ...]
    outputs: tuple[str, ...]
    dtypes: tuple[str, ...]
    wraps: bool


@dataclass(frozen=True)
class Mapping:
    names: tuple[str, ...]
    place: Place
    since: int
    until: int | None
    doc: str
    inputs: tuple[Input, ...]
    attributes: tuple[Attribute, ...]
    ignored: tuple[str, ...]
    requirements: tuple[Requirement, ...]
    lets: tuple[Assignment, ...]
    outputs: tuple[Assignment, ...]
    function: str
    modules: frozenset[str]
    """The runtime's modules of Python functions that it calls, if formulas are not enough."""
    namespaces: frozenset[Module] = frozenset()
    """The namespaces whose ops it calls."""
    formulas: frozenset[str] = frozenset()
    """The named formulas that it calls."""
    is_recorded: bool = False
    """Whether the import records its nodes, because the export can write them as they came."""

    @property
    def output_names(self) -> tuple[str, ...]:
        return tuple(target for output in self.outputs for target in output.targets)


@dataclass(frozen=True)
class Table:
    """The mappings of one format, such as those in schema/onnx."""

    mappings: list[Mapping]
    formulas: dict[str, list[Mapping]] = field(default_factory=dict)
    """The cases of each named formula. The first whose requirements hold is used."""
    targets: dict[str, Target] = field(default_factory=dict)

    @property
    def blocks(self) -> list[Mapping]:
        return [*self.mappings, *(case for cases in self.formulas.values() for case in cases)]
