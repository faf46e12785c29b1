"""What a generated package tells the generator of a package that depends on it.

It is a module, so that every build tool ships it. It holds only comments, each of which is an op
in JSON, so that reading it runs nothing.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

from ..model import Callee, Input, Interface, Module, Op, Result
from .callees import callee_of
from .syntax import is_public

INTERFACE = "_interface"
_PREFIX = "#    "
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def interface_text(ops: Iterable[Op]) -> str:
    lines = [
        '"""The package\'s ops, for the formulas of a schema that has it as a dependency."""',
        "",
    ]
    for op in ops:
        module, *fields = callee_of(op, "")
        lines.append(_PREFIX + _ENCODER.encode([module.namespace, *fields]))
    return "\n".join(lines).strip()


def read_interface(file: Path, package: str) -> Interface:
    """Raises ValueError or TypeError if the file is not what `interface_text` wrote."""
    lines = file.read_text("utf-8-sig").splitlines()
    records = [json.loads(line[len(_PREFIX) :]) for line in lines if line.startswith(f"{_PREFIX}[")]
    callees = [_callee(package, *record) for record in records]
    return {callee.path: callee for callee in callees}


def _callee(package: str, namespace: str, *fields: object) -> Callee:
    callee = Callee._make([Module(package, namespace), *fields])
    callee = callee._replace(
        inputs=list(map(Input._make, callee.inputs)),
        results=list(map(Result._make, callee.results)),
    )
    texts = [callee.name, *(one.kind for one in callee.inputs)]
    texts += [one.dtype for one in callee.results]
    if {*map(type, texts)} != {str} or {type(callee.depth), type(callee.size)} != {int}:
        raise TypeError("it holds a field of another type")
    names = [namespace, callee.function_name, callee.class_name]
    names += [one.name for one in callee.inputs] + [one.name for one in callee.results]
    if not all(isinstance(name, str) and is_public(name) for name in names):  # they become code
        raise ValueError("it holds a name that is none")
    return callee
