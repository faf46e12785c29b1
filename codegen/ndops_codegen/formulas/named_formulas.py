"""The `formula` blocks of a schema, which the formulas of its ops call like functions.

A call means what the block's text would mean in its place. So the text is translated anew for the
types of each call's arguments, and calls that give the same code share one generated function.
"""

from __future__ import annotations

import ast
import contextlib
import inspect
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..model import Body, Formula, FormulaFunction
from . import syntax
from .syntax import FormulaError, bad_grammar, bad_name


class Case(NamedTuple):
    """One block. A call uses the first case whose requirements hold."""

    requirements: tuple[Formula, ...]
    lets: tuple[Formula, ...]
    result: Formula


class NamedFormula:
    def __init__(self, name: str, doc: str, inputs: Sequence[str], cases: Sequence[Case]) -> None:
        self.name, self.doc, self.inputs, self.cases = name, doc, tuple(inputs), cases
        self.functions: dict[Body, FormulaFunction] = {}
        """One for each distinct translation. It is empty if nothing calls the formula."""

    def bind(
        self, arguments: Sequence[ast.expr], keywords: Sequence[ast.keyword]
    ) -> dict[str, ast.expr]:
        """The argument of each input, in the order of the inputs."""
        if any(isinstance(argument, ast.Starred) for argument in arguments):
            raise bad_grammar(f"* is not allowed among the arguments of {self.name}")
        by_name: dict[str, ast.expr] = {}
        for keyword in keywords:
            if keyword.arg in by_name:
                raise bad_name(f"{self.name} is given {keyword.arg} twice")
            by_name[str(keyword.arg)] = keyword.value
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        signature = inspect.Signature([inspect.Parameter(name, kind) for name in self.inputs])
        try:
            bound = signature.bind(*arguments, **by_name)
        except TypeError as error:
            raise bad_name(f"{self.name} takes {', '.join(self.inputs)}: {error}") from None
        return dict(bound.arguments)

    def function_for(self, body: Body) -> FormulaFunction:
        suffix = f"_{len(self.functions) + 1}" if self.functions else ""
        call = f"{self.name}({', '.join(self.inputs)})"
        new = FormulaFunction(f"_{self.name}_formula{suffix}", call, self.doc, body)
        return self.functions.setdefault(body, new)

    def trees(self) -> Iterator[ast.stmt]:
        for case in self.cases:
            yield from readable_statements([*case.requirements, *case.lets, case.result])


def readable_statements(formulas: Iterable[Formula]) -> Iterator[ast.stmt]:
    for formula in formulas:
        with contextlib.suppress(FormulaError):  # translating it will report that
            yield from syntax.statements(formula.text)
