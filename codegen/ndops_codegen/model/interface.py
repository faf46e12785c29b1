"""What a formula needs to know of the ops that it calls, which may be another package's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .arguments import ValueKind
from .formulas import Module


class Input(NamedTuple):
    """A parameter, as far as a formula that calls the op needs to know it."""

    name: str
    kind: str
    """A ValueKind, or "data" for a tensor that affects the result's dtype, unlike an index."""
    is_required: bool
    is_keyword_only: bool
    many: bool

    @property
    def is_option(self) -> bool:
        return self.kind not in ("data", ValueKind.TENSOR, ValueKind.TENSOR_LIST)


class Result(NamedTuple):
    name: str
    many: bool
    dtype: str
    """A dtype's name, a parameter's name, or "" if it follows the inputs."""


class Callee(NamedTuple):
    """An op, as far as a formula that calls it needs to know it."""

    module: Module
    name: str
    function_name: str
    class_name: str
    inputs: Sequence[Input]
    results: Sequence[Result]
    is_variadic: bool
    is_random: bool
    has_effects: bool
    depth: int
    """How deeply its definition nests other definitions."""
    size: int
    """How many calls of ops it holds, once all those definitions are written out."""

    @property
    def path(self) -> str:
        return f"{self.module.namespace}.{self.function_name}"

    @property
    def takes_tensors(self) -> bool:
        return any(one.is_required and not one.is_option for one in self.inputs)


Interface = Mapping[str, Callee]
"""A dependency's ops, by their paths."""
