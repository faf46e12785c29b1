"""The roles of a graph's values, such as frozen or updated, as plain data to copy or store."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .program import Program
from .variable import Variable

FROZEN_BY_USER = "trainable was set to False"


def roles_of(
    program: Program, keeps: Callable[[Variable], bool] = lambda _: True
) -> dict[str, Any]:
    """Collect the roles. An entry is left out unless `keeps` accepts all its Variables."""
    return {
        "training": [flag for flag in [program.training] if flag is not None and keeps(flag)],
        "results": list(filter(keeps, program.results)),
        "frozen_because": [pair for pair in program.frozen.items() if keeps(pair[0])],
        "folded": [one for one in program.named() if one in program.folded and keeps(one)],
        "updates": [pair for pair in program.updates if all(map(keeps, pair))],
        "size_names": [pair for pair in program.size_names.items() if keeps(pair[0])],
        "size_checked": list(filter(keeps, program.size_checked)),
        "imported_from": program.imported_from,
        "idle_inputs": list(filter(keeps, program.idle_inputs)),
        "onnx_metadata": program.onnx_metadata,
    }


def set_roles(program: Program, roles: Mapping[str, Any]) -> None:
    program.training = next(iter(roles["training"]), None)
    program.results = tuple(roles.get("results", ()))
    without_reason = dict.fromkeys(roles.get("frozen", ()), FROZEN_BY_USER)  # as in format 2
    program.frozen = without_reason | dict(roles.get("frozen_because", ()))
    program.folded = set(roles.get("folded", ()))
    program.updates = tuple((target, value) for target, value in roles["updates"])
    program.size_names = {variable: tuple(names) for variable, names in roles["size_names"]}
    program.size_checked = tuple(roles.get("size_checked", ()))
    program.imported_from = roles.get("imported_from", "")
    program.idle_inputs = tuple(roles.get("idle_inputs", ()))
    program.onnx_metadata = roles.get("onnx_metadata", "")
