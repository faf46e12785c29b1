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
    has_example: bool
    calls: list[Op]
    """The example's successful calls of the op's function on arrays."""
    report: str
    """What went wrong, if anything."""


def _first_failure(text: str, scope: dict[str, object], name: str) -> str:
    """Describe the first statement that fails, if any does. The rest may build on it."""
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    try:
        example = doctest.DocTestParser().get_doctest(text, scope, name, None, 0)
        doctest.DebugRunner(verbose=False, optionflags=flags).run(example)
    except ValueError as error:
        return f"[example] it is no doctest: {error}"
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
    text = function.__doc__ or ""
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
        report = _first_failure(text, scope, cls.op_name)
    return Outcome(">>>" in text, calls, report)
