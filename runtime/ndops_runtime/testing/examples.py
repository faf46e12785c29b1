"""Run the example in an op's docstring, and check the calls that it makes."""

from __future__ import annotations

import doctest
import importlib
from collections.abc import Collection
from typing import NamedTuple
from unittest import mock

import numpy as np

from ..core.calls import execute
from ..core.op import Op
from ..core.variable import variables_in
from ..errors import OpError
from .battery import CHECKS, examine
from .variants import copied, package_of


class Outcome(NamedTuple):
    statements: list[doctest.Example]
    calls: list[Op]
    """Those of the op's function that were on arrays, and returned."""
    report: str
    """What went wrong, in doctest's words."""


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

    report: list[str] = []
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    with mock.patch.object(namespace, cls.function_name, recording):
        scope = {name: getattr(package, name) for name in package.__all__}
        scope |= {"np": np, "ndops": importlib.import_module("ndops")}
        scope |= {package.__name__.rpartition(".")[2]: package}
        scope |= {name: getattr(namespace, name) for name in namespace.__all__ if name not in scope}
        scope[cls.function_name] = recording
        text = function.__doc__ or ""
        example = doctest.DocTestParser().get_doctest(text, scope, cls.op_name, None, 0)
        doctest.DocTestRunner(verbose=False, optionflags=flags).run(example, out=report.append)
    return Outcome(example.examples, calls, "".join(report))


def _made_up_call(cls: type[Op]) -> Op | None:
    """A call on small matrices, if the op needs nothing but tensors and takes those."""
    draw = np.random.default_rng(0)
    for is_whole in (False, True):
        arguments = {}
        for parameter in cls.descriptor.parameters:
            if parameter.kind == "tensor" and parameter.default is not None:
                array = draw.integers(0, 3, (3, 3)) if is_whole else draw.uniform(-1, 1, (3, 3))
                arguments[parameter.name] = [array, array.T] if parameter.many else array
        try:
            op = cls(**arguments)
            with np.errstate(all="raise"):
                execute(copied(op))
        except (OpError, TypeError, FloatingPointError):
            continue
        return op
    return None
