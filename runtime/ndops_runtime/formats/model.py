"""A graph, with what else its file held. Every format reads or writes one."""

from __future__ import annotations

from typing import Any, NamedTuple, TypedDict

from ..ir.program import Program


class Leftovers(TypedDict, total=False):
    """What a SameDiff file held beyond its nodes, so that saving it again loses nothing."""

    configuration: dict[str, Any]
    trainingConfig: str
    variables: dict[int, dict[str, Any]]
    """Further fields of a value's record, by its serial."""
    names: dict[str, int]
    """The serial of each name that those fields and the nodes' records may hold."""


class Model(NamedTuple):
    program: Program
    leftovers: Leftovers
