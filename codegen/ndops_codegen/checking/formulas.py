"""Turn a formula's text into a tree, given the names that it may use.

The tree is built from a list of allowed syntax, so no schema text becomes other code.
"""

from __future__ import annotations

import ast
import math
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from ..formulas import (
    Binary,
    Call,
    Callee,
    Constant,
    Expression,
    Formula,
    Items,
    Name,
    Operator,
    Pick,
    Prefix,
    Unary,
)
from ..model import Op, Package
from ..problems import Report, did_you_mean

MAX_LENGTH = 2000
MAX_DEPTH = 40
_GRAMMAR = "names, literals, arithmetic, comparisons and calls of ops"
_PREFIXES: dict[type, Prefix] = {ast.USub: Prefix.MINUS, ast.UAdd: Prefix.PLUS, ast.Not: Prefix.NOT}
_OPERATORS: dict[type, Operator] = {
    ast.Add: Operator.ADD,
    ast.Sub: Operator.SUBTRACT,
    ast.Mult: Operator.MULTIPLY,
    ast.Div: Operator.DIVIDE,
    ast.FloorDiv: Operator.FLOOR_DIVIDE,
    ast.Mod: Operator.MODULO,
    ast.Pow: Operator.POWER,
    ast.MatMult: Operator.MATMUL,
    ast.Lt: Operator.LESS,
    ast.LtE: Operator.LESS_EQUAL,
    ast.Gt: Operator.GREATER,
    ast.GtE: Operator.GREATER_EQUAL,
    ast.Eq: Operator.EQUAL,
    ast.NotEq: Operator.NOT_EQUAL,
}

Scope = Mapping[str, str]
"""Each name that a formula may use, and the name that it has in the tree."""


class Mistake(Exception):
    def __init__(self, rule: str, message: str) -> None:
        self.rule, self.message = rule, message


class Resolver:
    """Finds the op that a name calls: in this schema first, then in the catalogue."""

    def __init__(
        self, package: Package, catalogue: Callable[[], Package], left_out: Collection[str] = ()
    ) -> None:
        """`left_out` names the schema's own ops that are not in the package."""
        self._package, self._catalogue, self._left_out = package, catalogue, left_out

    def op_of(self, callee: Callee) -> Op:
        return (self._package if callee.is_own else self._catalogue()).by_name[callee.name]

    def find(self, name: str) -> tuple[Op, Callee]:
        known: list[str] = []
        for is_own in (True, False):
            if not is_own and name in self._left_out:
                raise Mistake(
                    "gradient-name", f"it needs {name}, which include or exclude leaves out"
                )
            package = self._package if is_own else self._catalogue()
            op = package.by_name.get(name)
            functions = package.by_function_name.get(name, [])
            if len(functions) == 1 and not (op and op.name == name):
                op = functions[0]
            if op:
                return op, Callee(op.name, op.namespace, op.function_name, op.class_name, is_own)
            known += [*package.by_name, *package.by_function_name]
        raise Mistake("gradient-name", f"no op is named {name}{did_you_mean(name, known)}")


def checked_formula(
    formula: Formula, subject: str, scope: Scope, resolver: Resolver, report: Report
) -> Formula | None:
    """The formula with its tree, or None after reporting what is wrong with `subject`."""
    try:
        return replace(formula, tree=parse_formula(formula.text, scope, resolver))
    except Mistake as mistake:
        report.add(formula.place, mistake.rule, f"{subject}: {mistake.message}")
        return None


def parse_formula(text: str, scope: Scope, resolver: Resolver) -> Expression:
    """Raises Mistake."""
    if len(text) > MAX_LENGTH:
        raise Mistake("too-large", f"it is longer than the limit of {MAX_LENGTH} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            syntax = ast.parse(" ".join(text.split("\n")).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        message = f"it is not an expression; a formula has {_GRAMMAR}"
        raise Mistake("gradient-grammar", message) from None
    return _Reader(scope, resolver).expression(syntax, 0)


class _Reader:
    def __init__(self, scope: Scope, resolver: Resolver) -> None:
        self._scope, self._resolver = scope, resolver

    def expression(self, node: ast.expr, depth: int) -> Expression:
        if depth > MAX_DEPTH:
            raise Mistake("too-large", f"it is nested past the limit of {MAX_DEPTH}")

        def inner(child: ast.expr) -> Expression:
            return self.expression(child, depth + 1)

        match node:
            case ast.Constant(float() as value) if math.isfinite(value):
                return Constant(value)
            case ast.Constant(int() | None as value):
                return Constant(value)
            case ast.Name(name):
                if name not in self._scope:
                    hint = did_you_mean(name, self._scope)
                    raise Mistake("gradient-name", f"{name} is no argument or output{hint}")
                return Name(self._scope[name])
            case ast.UnaryOp(prefix, operand) if type(prefix) in _PREFIXES:
                return Unary(_PREFIXES[type(prefix)], inner(operand))
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]) if (
                type(operator) in _OPERATORS
            ):
                return Binary(inner(left), _OPERATORS[type(operator)], inner(right))
            case ast.Subscript(ast.Call(ast.Name(name)) as call, ast.Constant(int() as index)):
                return Pick(self._call(name, call, depth + 2), index)
            case ast.Call(ast.Name(name)):
                return self._call(name, node, depth + 1)
        message = f"{_excerpt(node)} is not allowed; a formula has {_GRAMMAR}"
        raise Mistake("gradient-grammar", message)

    def _argument(self, node: ast.expr, depth: int) -> Expression:
        """Strings and sequences make sense only as what an op is called with."""
        match node:
            case ast.Constant(str() as text):
                return Constant(text)
            case ast.Tuple(items) | ast.List(items):
                return Items(tuple(self._argument(item, depth + 1) for item in items))
        return self.expression(node, depth)

    def _call(self, name: str, call: ast.Call, depth: int) -> Call:
        if any(keyword.arg is None for keyword in call.keywords):
            raise Mistake("gradient-grammar", "** is not allowed in a call")
        arguments = tuple(self._argument(argument, depth) for argument in call.args)
        keywords = tuple(
            (keyword.arg or "", self._argument(keyword.value, depth)) for keyword in call.keywords
        )
        op, callee = self._resolver.find(name)
        check_call(op, len(arguments), [keyword for keyword, _ in keywords])
        return Call(callee, arguments, keywords)


def _excerpt(node: ast.expr) -> str:
    try:
        return repr(ast.unparse(node)[:60])
    except RecursionError:
        return type(node).__name__


def check_call(op: Op, positional: int, keywords: Sequence[str]) -> None:
    def refuse(what: str) -> Mistake:
        return Mistake("gradient-name", f"{op.function_name} {what}")

    names = [parameter.name for parameter in op.parameters if not parameter.is_variadic]
    limit = sum(not parameter.is_keyword_only for parameter in op.parameters)
    if positional > limit and len(names) == len(op.parameters):
        raise refuse(f"takes {limit} positional arguments at most")
    given = names[:positional]
    for keyword in keywords:
        if keyword in given:
            raise refuse(f"is given {keyword} twice")
        if keyword not in names:
            hint = did_you_mean(keyword, names)
            raise refuse(f"is given {keyword} but has no such parameter{hint}")
        given.append(keyword)
    required = [parameter.name for parameter in op.parameters if parameter.required]
    if missing := [name for name in required if name not in given]:
        raise refuse(f"needs {', '.join(missing)}")


def parameter_scope(op: Op) -> dict[str, str]:
    """An op's parameters, by their former names, their schema names and their own."""
    scope = {old: parameter.name for parameter in op.parameters for old in parameter.former_names}
    scope |= {parameter.schema_name: parameter.name for parameter in op.parameters}
    return scope | {parameter.name: parameter.name for parameter in op.parameters}
