"""The functions that are generated from ND4J's own file, against the catalogue's."""

import doctest
import importlib
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import ndops

from .measure import Row, geometric_mean

_Call = Callable[[], object]


def _call_in_example(package: ModuleType, name: str) -> _Call | None:
    """The first call that the op's example makes of its function, with the arguments ready."""
    cls = package.op_class(name)
    namespace = getattr(package, cls.namespace)
    function = getattr(namespace, cls.function_name)
    with mock.patch.object(namespace, cls.function_name, wraps=function) as spy:
        scope: dict[str, Any] = dict(vars(namespace)) if package is not ndops else {}
        for example in doctest.DocTestParser().get_examples(function.__doc__):
            exec(example.source, scope)
            if spy.called:
                args, kwargs = spy.call_args_list[0]
                return lambda: function(*args, **kwargs)
    return None


def _ratio(linked: _Call, own: _Call) -> float:
    calls = max(1, round(0.0005 / min(timeit.repeat(own, number=1, repeat=3))))
    turns = [[timeit.timeit(call, number=calls) for call in (linked, own)] for _ in range(7)]
    return min(turn[0] for turn in turns) / min(turn[1] for turn in turns)


def ratios(package: ModuleType) -> Iterator[tuple[float, str]]:
    for name in package.op_names():
        target = package.op_class(name).descriptor.links_to
        linked = _call_in_example(package, name) if target else None
        if linked and (own := _call_in_example(ndops, target)):
            yield _ratio(linked, own), name


def rows(schema: Path) -> list[Row]:
    """`schema` is ND4J's nd4j-op-def.pbtxt."""
    with tempfile.TemporaryDirectory() as folder, mock.patch("sys.path", [folder, *sys.path]):
        command = [sys.executable, "-m", "ndops_codegen", "generate", schema, "-o", "nd4j"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        found = [ratio for ratio, _ in ratios(importlib.import_module("nd4j"))]
    work, rival = "Each linked op's example, from ND4J's file", "the catalogue's function"
    return [
        Row(f"{work}: geometric mean", rival, geometric_mean(found), 1.5),
        Row(f"{work}: worst", rival, max(found), 3),
    ]
