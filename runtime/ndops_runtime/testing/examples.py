"""Run the example in an op's docstring, and record the calls that it makes."""

from __future__ import annotations

import doctest
import importlib
from typing import NamedTuple
from unittest import mock

import numpy as np

from ..ir.variable import variables_in
from ..ops.op import Op
from .comparing import describe_error
from .variants import package_of, with_copied_tensors


class Outcome(NamedTuple):
    statements: list[doctest.Example]
    calls: list[Op]
    """The example's successful calls of the op's function on arrays."""
    report: str
    """What went wrong, if anything."""


def _first_failure(example: doctest.DocTest) -> str:
    """Describe the first statement that fails, if any does. The rest may build on it."""
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    try:
        doctest.DebugRunner(verbose=False, optionflags=flags).run(example)
    except doctest.DocTestFailure as failure:
        wanted, got = failure.example.want or "nothing\n", failure.got or "nothing"
        return f"[example] >>> {failure.example.source}expected:\n{wanted}got:\n{got}"
    except doctest.UnexpectedException as failure:
        return f"[example] >>> {failure.example.source}{describe_error(failure.exc_info[1])}"
    return ""


def run_example(cls: type[Op]) -> Outcome:
    """Run the op's example.

    It may use `np`, `ndops`, the package, its namespaces, and the ops of its own namespace.
    """
    package = package_of(cls)
    namespace = getattr(package, cls.namespace)
    function = getattr(namespace, cls.function_name)
    calls: list[Op] = []

    def recording(*args: object, **kwargs: object) -> object:
        op = cls(*args, **kwargs)
        if list(variables_in(op.arguments)):
            return function(*args, **kwargs)
        op = with_copied_tensors(op)  # before the kernel can write to them
        result = function(*args, **kwargs)
        calls.append(op)
        return result

    with mock.patch.object(namespace, cls.function_name, recording):
        scope = {
            **{name: getattr(package, name) for name in package.__all__},
            "np": np,
            "ndops": importlib.import_module("ndops"),
            package.__name__.rpartition(".")[2]: package,
        }
        scope |= {name: getattr(namespace, name) for name in namespace.__all__ if name not in scope}
        scope[cls.function_name] = recording
        text = function.__doc__ or ""
        try:
            example = doctest.DocTestParser().get_doctest(text, scope, cls.op_name, None, 0)
        except ValueError as error:
            return Outcome([], [], f"[example] it is no doctest: {error}")
        report = _first_failure(example)
    return Outcome(example.examples, calls, report)
