"""Which of the functions that a schema needs are missing, and which do not fit."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..model import CATALOGUE_KERNELS, Op
from ..paths import relative_path
from ..problems import Place, Report, did_you_mean
from .expected_functions import KERNEL, SHAPE_RULE, SLOT_ROLES, ExpectedFunction, expected_functions
from .user_modules import Function, Modules, NotFound

FUNCTION_RULES = ("missing-function", "function-mismatch")


class Survey(NamedTuple):
    missing: list[ExpectedFunction]
    stubs: list[str]
    """The functions that are there, but only raise NotImplementedError."""
    eager_only: list[str]
    """The ops that have no shape rule of any kind."""
    unfound: list[str]
    """The functions of other projects that a `kernel` field names, and that are not there."""


def survey(ops: Iterable[Op], modules: Modules, report: Report) -> Survey:
    missing, stubs, eager_only, unfound = [], set(), [], []
    for op in ops:
        if op.link and not op.kernel_module:
            continue
        for expected in expected_functions(op):
            found = _look_up(modules, expected, expected.name)
            if isinstance(found, Function):
                if found.is_stub:
                    stubs.add(expected.name)
                for flaw in _signature_errors(found, expected):
                    message = f"{expected.name}, the {expected.role} of {op.path}, {flaw}"
                    report.add(_nearby(found.place), "function-mismatch", message)
            elif found is NotFound.ABSENT and _is_of_other_project(expected, modules):
                unfound.append(str(op.kernel))
                message = f"{op.kernel}, the kernel of {op.path}, is not found"
                report.add(op.place, "missing-function", message)
            elif found is NotFound.ABSENT and not _can_do_without(expected, modules):
                missing.append(expected)
                report.add(op.place, "missing-function", _absence(expected, modules))
            elif found is NotFound.ABSENT and _is_only_rule(expected):
                eager_only.append(op.name)
    for place, cause in modules.unparsable.items():
        report.add(_nearby(place), "function-mismatch", f"Python cannot read this file: {cause}")
    return Survey(missing, sorted(stubs), eager_only, unfound)


def _look_up(modules: Modules, expected: ExpectedFunction, name: str) -> Function | NotFound:
    results = (modules.look_up(*path) for path in expected.paths(name))
    return next((found for found in results if found is not NotFound.ABSENT), NotFound.ABSENT)


def _is_of_other_project(expected: ExpectedFunction, modules: Modules) -> bool:
    """Whether `kernel` names a module that is installed, or yet to be. It must get no stub."""
    if expected.role != KERNEL or not expected.op.named_kernel or expected.module.startswith("."):
        return False
    file = modules.own_file_of(expected.module)
    return file is None or not file.exists()


def _can_do_without(expected: ExpectedFunction, modules: Modules) -> bool:
    return (
        expected.is_optional
        or _look_up(modules, expected, expected.alternative) is not NotFound.ABSENT
    )


def _is_only_rule(expected: ExpectedFunction) -> bool:
    op = expected.op
    return expected.role == SHAPE_RULE and bool(op.kernel_module) and not (op.shape_rule or op.link)


def _nearby(place: Place) -> Place:
    return place._replace(file=relative_path(place.file))


def _absence(expected: ExpectedFunction, modules: Modules) -> str:
    module = expected.module
    subject = f"the {expected.role} of {expected.op.path}"
    if not module:
        return f"{subject} has no home; give the op a kernelModule, or a definition"
    file = modules.file_of(module)
    if file is None:
        return f"{expected.name}, {subject}, is missing: there is no module {module}"
    return f"{expected.name}, {subject}, is missing from {relative_path(file)}"


def _signature_errors(function: Function, expected: ExpectedFunction) -> Iterator[str]:
    """Why a call would fail."""
    if isinstance(function.node, ast.AsyncFunctionDef):
        yield "is async"
    op, arguments = expected.op, function.node.args
    positional = [argument.arg for argument in (*arguments.posonlyargs, *arguments.args)]
    required = positional[: len(positional) - len(arguments.defaults)] + [
        argument.arg
        for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
        if default is None
    ]
    # The catalogue's kernels are called by position only where a call by keyword means the same.
    is_by_position = op.named_kernel and not op.kernel.module.startswith(CATALOGUE_KERNELS)
    if expected.role == KERNEL and is_by_position:
        yield from _position_errors(list(expected.given), positional, required, arguments)
        return
    takes_descriptor = positional[:1] == ["descriptor"] and "descriptor" not in expected.given
    if takes_descriptor and expected.role in SLOT_ROLES:
        required = required[2:]  # it is given the descriptor, and then the slots or the arguments
    unnamed = [argument.arg for argument in arguments.posonlyargs]
    named = [argument.arg for argument in (*arguments.args, *arguments.kwonlyargs)]
    untaken = [name for name in expected.given if name not in (*unnamed, *named)]
    for name in unnamed:
        if name in expected.given:
            yield f"takes {name} only by position, but is called by keyword"
    for name in required:
        if name not in expected.given:
            yield f"requires {name}, which it is never given{did_you_mean(name, untaken)}"
    # The kernel of a patched op may leave out what it has no use for.
    if expected.role == KERNEL and untaken and not arguments.kwarg and not op.link:
        yield f"does not take {', '.join(untaken)}"


def _position_errors(
    given: list[str], positional: list[str], required: list[str], arguments: ast.arguments
) -> Iterator[str]:
    """A kernel that is called by position may name its parameters freely, but not swap them."""
    call = f"is given {', '.join(given) or 'nothing'} by position"
    filled = positional[: len(given)]
    if len(filled) < len(given) and not arguments.vararg:
        yield f"{call}, but takes only {len(filled)} that way"
    elif unfilled := [name for name in required if name not in filled]:
        yield f"{call}, but also requires {', '.join(unfilled)}"
    elif any(name in given and name != given[at] for at, name in enumerate(filled)):
        yield f"{call}, but takes {', '.join(filled)}"
