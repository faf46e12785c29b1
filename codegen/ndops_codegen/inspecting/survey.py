"""Which of the functions that a schema needs are missing, and which do not fit."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..model import Op
from ..paths import relative_path
from ..problems import Place, Report, did_you_mean
from .modules import Function, Modules, Unseen
from .needs import KERNEL, SHAPE_RULE, Need, needs_of

FUNCTION_RULES = ("missing-function", "function-mismatch")


class Survey(NamedTuple):
    missing: list[Need]
    stubs: list[str]
    """The functions that are there, but only raise NotImplementedError."""
    eager_only: list[str]
    """The ops that have no shape rule of any kind."""


def survey(ops: Iterable[Op], modules: Modules, report: Report) -> Survey:
    missing, stubs, eager_only = [], set(), []
    for op in ops:
        if op.link and not op.kernel_module:
            continue
        for need in needs_of(op):
            found = _look_up(modules, need, need.name)
            if isinstance(found, Function):
                if found.is_stub:
                    stubs.add(need.name)
                for flaw in _flaws(found, need):
                    message = f"{need.name}, the {need.role} of {op.path}, {flaw}"
                    report.add(_nearby(found.place), "function-mismatch", message)
            elif found is Unseen.ABSENT and not _can_do_without(need, modules):
                missing.append(need)
                report.add(op.place, "missing-function", _absence(need, modules))
            elif found is Unseen.ABSENT and _is_only_rule(need):
                eager_only.append(op.name)
    for place, cause in modules.unparsable.items():
        report.add(_nearby(place), "function-mismatch", f"Python cannot read this file: {cause}")
    return Survey(missing, sorted(stubs), eager_only)


def _look_up(modules: Modules, need: Need, name: str) -> Function | Unseen:
    module = need.op.kernel_module
    return modules.look_up(module, name) if module and name else Unseen.ABSENT


def _can_do_without(need: Need, modules: Modules) -> bool:
    return need.is_optional or _look_up(modules, need, need.alternative) is not Unseen.ABSENT


def _is_only_rule(need: Need) -> bool:
    op = need.op
    return need.role == SHAPE_RULE and bool(op.kernel_module) and not (op.shape_rule or op.link)


def _nearby(place: Place) -> Place:
    return place._replace(file=relative_path(place.file))


def _absence(need: Need, modules: Modules) -> str:
    module = need.op.kernel_module
    subject = f"the {need.role} of {need.op.path}"
    if not module:
        return f"{subject} has no home; give the op a kernelModule, or a definition"
    file = modules.file_of(module)
    if file is None:
        return f"{need.name}, {subject}, is missing: there is no module {module}"
    return f"{need.name}, {subject}, is missing from {relative_path(file)}"


def _flaws(function: Function, need: Need) -> Iterator[str]:
    """Why a call by keyword would fail."""
    if isinstance(function.node, ast.AsyncFunctionDef):
        yield "is async"
    arguments = function.node.args
    positional = [argument.arg for argument in (*arguments.posonlyargs, *arguments.args)]
    required = positional[: len(positional) - len(arguments.defaults)] + [
        argument.arg
        for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
        if default is None
    ]
    unnamed = [argument.arg for argument in arguments.posonlyargs]
    named = [argument.arg for argument in (*arguments.args, *arguments.kwonlyargs)]
    untaken = [name for name in need.given if name not in (*unnamed, *named)]
    for name in unnamed:
        if name in need.given:
            yield f"takes {name} only by position, but is called by keyword"
    for name in required:
        if name not in need.given:
            yield f"requires {name}, which it is never given{did_you_mean(name, untaken)}"
    # The kernel of a patched op may leave out what it has no use for.
    if need.role == KERNEL and untaken and not arguments.kwarg and not need.op.link:
        yield f"does not take {', '.join(untaken)}"
