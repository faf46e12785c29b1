"""Run the example in an op's docstring, and check the calls that it makes."""

from __future__ import annotations

import doctest
import importlib
from collections.abc import Callable, Collection
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from ..core.calls import execute
from ..core.op import Op
from ..core.variable import variables_in
from ..errors import OpError
from ..signature.descriptor import REQUIRED, Parameter
from ..values.types import Array
from .battery import CHECKS, examine
from .comparing import described
from .variants import copied, package_of

_PLAIN_OPTIONS = {"integer": 1, "real": 0.5, "scalar": 0.5, "boolean": False, "dtype": "float64"}


class Outcome(NamedTuple):
    statements: list[doctest.Example]
    calls: list[Op]
    """Those of the op's function that were on arrays, and returned."""
    report: str
    """What went wrong, if anything."""


class Verdict(NamedTuple):
    calls: int
    failures: list[str]
    gaps: list[str]


def examine_class(cls: type[Op], *, strict: bool, skip: Collection[str]) -> Verdict | None:
    """None for an op that only hands its call to the catalogue, and has no example of its own."""
    statements, calls, report = run_example(cls)
    failures = [report] if report else []
    gaps = []
    is_only_linked = cls.descriptor.links_to and not cls.descriptor.kernels
    if is_only_linked:  # the rest is the catalogue's, whose own tests check it
        skip = {*skip, *CHECKS} - {"inputs", "forms"}
    if not calls and not failures:
        if is_only_linked:
            return None
        lack = "its example never calls it on arrays" if statements else "it has no example"
        made_up = None if strict else _made_up_call(cls)
        if made_up is None:
            return Verdict(0, [f"{lack}, so nothing checks it; give it one in the schema"], [])
        calls, gaps = [made_up], [f"{lack}, so it was checked only as {made_up!r}"]
    for call in calls:
        findings = examine(call, strict=strict, skip=skip)
        gaps += findings.gaps
        if findings.failures:
            failures.append("\n  ".join([f"{call!r}:", *findings.failures]))
    return Verdict(len(calls), failures, list(dict.fromkeys(gaps)))


class _Runner(doctest.DocTestRunner):
    """Reports only the first statement that fails, since the rest may build on it."""

    def __init__(self) -> None:
        flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS | doctest.FAIL_FAST
        super().__init__(verbose=False, optionflags=flags)
        self.report = ""

    def report_failure(self, out: object, test: object, example: doctest.Example, got: str) -> None:
        wanted = example.want or "nothing\n"
        self.report = f"[example] >>> {example.source}expected:\n{wanted}got:\n{got or 'nothing'}"

    def report_unexpected_exception(
        self, out: object, test: object, example: doctest.Example, exc_info: Any
    ) -> None:
        self.report = f"[example] >>> {example.source}{described(exc_info[1])}"


def run_example(cls: type[Op]) -> Outcome:
    """It may use `np`, `ndops`, the package and its namespaces, and its own namespace's ops."""
    package = package_of(cls)
    namespace = getattr(package, cls.namespace)
    function = getattr(namespace, cls.function_name)
    calls: list[Op] = []

    def recording(*args: object, **kwargs: object) -> object:
        op = cls(*args, **kwargs)
        if list(variables_in(op.arguments)):
            return function(*args, **kwargs)
        op = copied(op)  # before the kernel can write to them
        result = function(*args, **kwargs)
        calls.append(op)
        return result

    runner = _Runner()
    with mock.patch.object(namespace, cls.function_name, recording):
        scope = {name: getattr(package, name) for name in package.__all__}
        scope |= {"np": np, "ndops": importlib.import_module("ndops")}
        scope |= {package.__name__.rpartition(".")[2]: package}
        scope |= {name: getattr(namespace, name) for name in namespace.__all__ if name not in scope}
        scope[cls.function_name] = recording
        text = function.__doc__ or ""
        try:
            example = doctest.DocTestParser().get_doctest(text, scope, cls.op_name, None, 0)
        except ValueError as error:
            return Outcome([], [], f"[example] it is no doctest: {error}")
        runner.run(example)
    return Outcome(example.examples, calls, runner.report)


def _made_up_call(cls: type[Op]) -> Op | None:
    """A call on small matrices and plain options, if the op takes those."""
    draw = np.random.default_rng(0)
    required = [
        parameter for parameter in cls.descriptor.parameters if parameter.default is REQUIRED
    ]
    for make_array in (
        lambda: draw.uniform(-1, 1, (4, 4)),
        lambda: draw.uniform(0.1, 0.9, (4, 4)),
        lambda: draw.integers(0, 3, (4, 4)),
    ):
        arguments = {parameter.name: _made_up(parameter, make_array) for parameter in required}
        try:
            op = cls(**arguments)
        except (OpError, TypeError):
            continue
        if not _is_refused(op):
            return op
    return None


def _made_up(parameter: Parameter, make_array: Callable[[], Array]) -> object:
    if parameter.kind in ("tensor", "raw"):
        return [make_array(), make_array()] if parameter.many else make_array()
    return next(filter(None, parameter.choices), _PLAIN_OPTIONS.get(parameter.kind))


def _is_refused(op: Op) -> bool:
    """Any other failure is the battery's to report."""
    try:
        with np.errstate(all="raise"):
            execute(copied(op))
    except Exception as error:
        return type(error) in (OpError, FloatingPointError)
    return False
