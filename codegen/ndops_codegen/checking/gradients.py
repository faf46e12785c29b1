"""Check gradient formulas and `_bp` ops, and turn formulas into Python.

A formula is rebuilt from a list of allowed syntax, so no schema text becomes other code.
"""

from __future__ import annotations

import ast
import math
import warnings
from collections.abc import Callable
from dataclasses import replace

from ..model import Formula, Op, Package
from ..problems import Report, did_you_mean

MAX_LENGTH = 2000
MAX_DEPTH = 40
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.MatMult)
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_EQUALITIES = {ast.Eq: "equals", ast.NotEq: "not_equals"}  # == on Variables is identity
_GRAMMAR = "names, literals, arithmetic, comparisons and calls of ops"


class _Mistake(Exception):
    def __init__(self, rule: str, message: str) -> None:
        self.rule, self.message = rule, message


def module_alias(namespace: str) -> str:
    """What `do_diff` imports a namespace as."""
    clashes = namespace in ("rt", "builtins", "typing") or namespace.endswith("kernels")
    return f"_{namespace}{'_' * clashes}"


def _scope(op: Op) -> dict[str, str]:
    """The names that a rule may use, and the local that each stands for."""
    names = ["grad", *(name for each in op.outputs for name in (each.name, f"grad_{each.name}"))]
    scope = {name: name for name in names if op.outputs}
    scope |= {former: each.name for each in op.parameters for former in each.former_names}
    scope |= {each.schema_name: each.name for each in op.parameters}
    return scope | {each.name: each.name for each in op.parameters}


class _Resolver:
    """Finds the op that a name calls: in this schema first, then in the catalogue."""

    def __init__(self, package: Package, catalogue: Callable[[], Package]) -> None:
        self._package, self._catalogue = package, catalogue

    def find(self, name: str) -> tuple[Op, bool]:
        """The op, and whether it is the package's own."""
        known: list[str] = []
        for is_own in (True, False):
            package = self._package if is_own else self._catalogue()
            named = package.by_name.get(name)
            functions = package.by_function_name.get(name, [])
            if named and (named.name == name or len(functions) != 1):
                return named, is_own
            if len(functions) == 1:
                return functions[0], is_own
            known += [*package.by_name, *package.by_function_name]
        raise _Mistake("gradient-name", f"no op is named {name}{did_you_mean(name, known)}")


class _Translator:
    def __init__(self, op: Op, resolver: _Resolver) -> None:
        self._scope, self._resolver = _scope(op), resolver
        self.values: set[str] = set()
        self.namespaces: set[str] = set()

    def visit(self, node: ast.expr, depth: int = 0) -> ast.expr:
        if depth > MAX_DEPTH:
            raise _Mistake("too-large", f"it is nested past the limit of {MAX_DEPTH}")

        def inner(child: ast.expr) -> ast.expr:
            return self.visit(child, depth + 1)

        match node:
            case ast.Constant(float() as value) if math.isfinite(value):
                return ast.Constant(value)
            case ast.Constant(int() | None as value):
                return ast.Constant(value)
            case ast.Name(name):
                if name not in self._scope:
                    hint = did_you_mean(name, self._scope)
                    raise _Mistake("gradient-name", f"{name} is no argument or output{hint}")
                self.values.add(self._scope[name])
                return ast.Name(self._scope[name])
            case ast.UnaryOp(ast.USub() | ast.UAdd() | ast.Not() as operator, operand):
                return ast.UnaryOp(operator, inner(operand))
            case ast.BinOp(left, operator, right) if isinstance(operator, _ARITHMETIC):
                return ast.BinOp(inner(left), operator, inner(right))
            case ast.Compare(left, [operator], [right]) if isinstance(operator, _ORDERINGS):
                return ast.Compare(inner(left), [operator], [inner(right)])
            case ast.Compare(left, [operator], [right]) if type(operator) in _EQUALITIES:
                function = ast.Name(f"_rt.stock.math.{_EQUALITIES[type(operator)]}")
                return ast.Call(function, [inner(left), inner(right)], [])
            case ast.Subscript(ast.Call() as call, ast.Constant(int() as index)):
                return ast.Subscript(inner(call), ast.Constant(index))
            case ast.Call(ast.Name(name), arguments, keywords):
                return self._call(name, arguments, keywords, depth + 1)
        raise _Mistake(
            "gradient-grammar", f"{_excerpt(node)} is not allowed; a formula has {_GRAMMAR}"
        )

    def _argument(self, node: ast.expr, depth: int) -> ast.expr:
        """Strings and sequences make sense only as what an op is called with."""
        match node:
            case ast.Constant(str() as text):
                return ast.Constant(text)
            case ast.Tuple(items) | ast.List(items):
                return ast.List([self._argument(item, depth + 1) for item in items])
        return self.visit(node, depth)

    def _call(
        self, name: str, arguments: list[ast.expr], keywords: list[ast.keyword], depth: int
    ) -> ast.expr:
        if any(keyword.arg is None for keyword in keywords):
            raise _Mistake("gradient-grammar", "** is not allowed in a call")
        positional = [self._argument(each, depth) for each in arguments]
        named = [ast.keyword(each.arg, self._argument(each.value, depth)) for each in keywords]
        op, is_own = self._resolver.find(name)
        _check_call(op, len(arguments), [keyword.arg or "" for keyword in keywords])
        if is_own:
            self.namespaces.add(op.namespace)
        module = module_alias(op.namespace) if is_own else f"_rt.stock.{op.namespace}"
        return ast.Call(ast.Name(f"{module}.{op.function_name}"), positional, named)


def _excerpt(node: ast.expr) -> str:
    try:
        return repr(ast.unparse(node)[:60])
    except RecursionError:
        return type(node).__name__


def _check_call(op: Op, positional: int, keywords: list[str]) -> None:
    names = [each.name for each in op.parameters if not each.is_variadic]
    limit = sum(not each.is_keyword_only for each in op.parameters)
    if positional > limit and len(names) == len(op.parameters):
        raise _Mistake(
            "gradient-name", f"{op.function_name} takes {limit} positional arguments at most"
        )
    given = names[:positional]
    for keyword in keywords:
        if keyword not in names or keyword in given:
            cause = (
                "twice"
                if keyword in given
                else f"but has no such parameter{did_you_mean(keyword, names)}"
            )
            raise _Mistake("gradient-name", f"{op.function_name} is given {keyword} {cause}")
        given.append(keyword)
    missing = [each.name for each in op.parameters if each.required and each.name not in given]
    if missing:
        raise _Mistake("gradient-name", f"{op.function_name} needs {', '.join(missing)}")


def _translate(formula: Formula, op: Op, resolver: _Resolver) -> Formula:
    if len(formula.text) > MAX_LENGTH:
        raise _Mistake("too-large", f"it is longer than the limit of {MAX_LENGTH} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(" ".join(formula.text.split("\n")).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise _Mistake(
            "gradient-grammar", f"it is not an expression; a formula has {_GRAMMAR}"
        ) from None
    if isinstance(tree, ast.Constant) and tree.value == 0:
        return replace(formula, code="None")
    translator = _Translator(op, resolver)
    code = ast.unparse(translator.visit(tree))
    values, namespaces = sorted(translator.values), sorted(translator.namespaces)
    return replace(formula, code=code, values=tuple(values), namespaces=tuple(namespaces))


def _backward_class(op: Op, resolver: _Resolver) -> str:
    backward, is_own = resolver.find(op.gradient_op)
    scope = _scope(op)
    missing = [
        each.name for each in backward.parameters if each.required and each.name not in scope
    ]
    if missing:
        raise _Mistake(
            "gradient-name", f"{backward.name} needs {', '.join(missing)}, which {op.name} lacks"
        )
    if not {f"grad_{each.name}" for each in op.parameters} & {
        each.name for each in backward.outputs
    }:
        raise _Mistake(
            "gradient-name", f"{backward.name} has no output named grad_<an input of {op.name}>"
        )
    return f"{'_package' if is_own else '_rt.stock'}.ops.{backward.class_name}"


def resolve_gradients(
    package: Package, catalogue: Callable[[], Package], report: Report
) -> Package:
    resolver = _Resolver(package, catalogue)
    return replace(package, ops=tuple(_resolved(op, resolver, report) for op in package.ops))


def _resolved(op: Op, resolver: _Resolver, report: Report) -> Op:
    if not op.has_gradient:
        return op
    incoming = {"grad", *(f"grad_{output.name}" for output in op.outputs)}
    incoming -= {parameter.name for parameter in op.parameters}
    parameters = list(op.parameters)
    for at, parameter in enumerate(parameters):
        if parameter.gradient is None:
            continue
        place, subject = parameter.gradient.place, f"{op.name}: the gradient of {parameter.name}"
        try:
            formula = _translate(parameter.gradient, op, resolver)
        except _Mistake as mistake:
            report.add(place, mistake.rule, f"{subject}: {mistake.message}")
            continue
        if formula.code != "None" and incoming.isdisjoint(formula.values):
            uses = " or ".join(sorted(incoming)) or "an output"
            report.add(place, "gradient-ignored", f"{subject} does not use {uses}")
        parameters[at] = parameter._replace(gradient=formula)
    try:
        backward = _backward_class(op, resolver) if op.gradient_op else ""
    except _Mistake as mistake:
        report.add(op.place, mistake.rule, f"{op.name}: gradientOp: {mistake.message}")
        backward = ""
    return replace(op, parameters=tuple(parameters), gradient_op=backward)
