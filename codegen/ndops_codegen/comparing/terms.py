"""A canonical form of formulas, in which `a + b` and `add(b, a)` are the same."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from typing import Any

from .. import catalogue
from ..formulas.operators import OPS
from ..model import CATALOGUE, Body, Module, Op, Package

Term = int
"""The number of an expression in `Terms`. Equivalent spellings get the same number."""
Scope = Mapping[str, Term]

_OPERATORS = {
    (path if path.startswith("_rt.") else f"_{path}"): operator.__name__
    for operator, path in OPS.items()
}
_MIRRORED = {"Gt": "Lt", "GtE": "LtE"}
_SYMMETRIC = ("Add", "Mult", "Eq", "NotEq", "BitAnd", "BitOr", "BitXor")


class Terms:
    """Numbers each distinct subexpression, so that `let`s are written out at no cost."""

    def __init__(self) -> None:
        self.parts: list[tuple[Any, ...]] = []
        """For each term: what it is, then its value or the terms that it is made of."""
        self._numbers: dict[tuple[Any, ...], Term] = {}

    def of(self, *parts: Any) -> Term:
        if parts not in self._numbers:
            self._numbers[parts] = len(self.parts)
            self.parts.append(parts)
        return self._numbers[parts]

    def constant(self, value: object) -> Term:
        return self.of("constant", type(value), value)


Callees = Mapping[str, tuple[Op, Op]]
"""The ops that a formula may call, as generated code names them, each with its newest version."""


def callees_of(package: Package, newest: Package) -> Callees:
    built_in = catalogue.load_catalogue()
    return {
        f"{Module(owner, op.namespace).alias}.{op.function_name}": (
            op,
            now.by_name.get(op.name, op),
        )
        for owner, source, now in ((CATALOGUE, built_in, built_in), ("", package, newest))
        for op in source.ops
    }


class Reader:
    """Turns what the translator made of an op's formulas into terms."""

    def __init__(self, terms: Terms, callees: Callees, ranks: Mapping[Term, int] = {}) -> None:
        """An axis of a tensor in `ranks` is counted from the back."""
        self._terms, self._callees, self._ranks = terms, callees, ranks
        self.called: list[Op] = []
        self._functions: dict[str, Body] = {}

    def results(self, body: Body, scope: Scope) -> list[Term]:
        """The value of each statement that is no assignment."""
        self._functions |= {function.name: function.body for function in body.functions}
        return self._results(ast.parse("\n".join(body.statements)).body, scope)

    def _results(self, statements: Iterable[ast.stmt], scope: Scope) -> list[Term]:
        names = dict(scope)
        found: list[Term] = []
        for statement in statements:
            match statement:
                case ast.If(test, block):
                    found += self.term(test, names), *self._results(block, names)
                case ast.Assign([target], value):
                    names |= self._bound(target, self.term(value, names))
                case ast.Return(value) | ast.Expr(value):
                    found.append(self.term(value, names))
        return found

    def _bound(self, target: ast.expr, value: Term) -> dict[str, Term]:
        if isinstance(target, ast.Name):
            return {target.id: value}
        names: dict[str, Term] = {}
        for at, part in enumerate(
            one for one in ast.iter_child_nodes(target) if isinstance(one, ast.expr)
        ):
            names |= self._bound(part, self._terms.of("Subscript", value, self._terms.constant(at)))
        return names

    def term(self, node: Any, scope: Scope) -> Term:
        terms = self._terms
        match node:
            case ast.Name(name):
                return scope.get(name, terms.of("name", name))
            case ast.Constant(value):
                return terms.constant(value)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
                return terms.constant(-value)
            case ast.UnaryOp(operator, operand):
                return self._operation(type(operator).__name__, [operand], scope)
            case ast.BinOp(left, binary, right):
                return self._operation(type(binary).__name__, [left, right], scope)
            case ast.BoolOp(joiner, values):
                return self._operation(type(joiner).__name__, values, scope)
            case ast.Compare(left, [comparison], [right]):
                return self._operation(type(comparison).__name__, [left, right], scope)
            case ast.Compare(left, comparisons, rights):
                links = zip([left, *rights], comparisons, rights, strict=False)
                return self._operation(
                    "And", [ast.Compare(a, [op], [b]) for a, op, b in links], scope
                )
            case ast.IfExp(ast.Compare(left, [ast.IsNot()], rights), first, second):
                return self.term(
                    ast.IfExp(ast.Compare(left, [ast.Is()], rights), second, first), scope
                )
            case ast.IfExp(ast.UnaryOp(ast.Not(), test), first, second):
                return self.term(ast.IfExp(test, second, first), scope)
            case ast.Subscript(value, index):
                return self._operation("Subscript", [value, index], scope)
            case ast.Call(function, arguments, keywords):
                return self._call(function, arguments, keywords, scope)
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                return self._comprehension(item, loops, scope)
            case ast.List(items) | ast.Tuple(items) | [*items]:
                return self._operation("List", items, scope)
            case ast.AST():
                fields = [value for name, value in ast.iter_fields(node) if name != "ctx"]
                return self._operation(type(node).__name__, fields, scope)
        return terms.constant(node)

    def _operation(self, name: str, operands: Iterable[Any], scope: Scope) -> Term:
        parts = [self.term(operand, scope) for operand in operands]
        if name in _MIRRORED:
            name, parts = _MIRRORED[name], parts[::-1]
        has_text = any(self._terms.parts[part][:2] == ("constant", str) for part in parts)
        is_symmetric = name in _SYMMETRIC and not (name == "Add" and has_text)
        return self._terms.of(name, *(sorted(parts) if is_symmetric else parts))

    def _call(
        self,
        function: ast.expr,
        arguments: list[ast.expr],
        keywords: list[ast.keyword],
        scope: Scope,
    ) -> Term:
        terms, spelling = self._terms, ast.unparse(function)
        if spelling == "_rt.weakly":
            return self._call(arguments[0], arguments[1:], keywords, scope)
        if spelling in ("_rt.need", "_rt.join_variables"):
            return self.term(arguments[0], scope)
        if spelling in _OPERATORS and not keywords:
            return self._operation(_OPERATORS[spelling], arguments, scope)
        given: dict[str, Term] = {
            str(at): self.term(argument, scope) for at, argument in enumerate(arguments)
        }
        given |= {str(keyword.arg): self.term(keyword.value, scope) for keyword in keywords}
        if body := self._functions.get(spelling):  # a named formula, which is written out
            results = self.results(body, dict(zip(body.parameters, given.values(), strict=True)))
            return results[0] if len(results) == 1 else terms.of("cases", *results)
        if spelling == "_rt.size_at" and given["0"] in self._ranks:
            match terms.parts[given["1"]]:
                case ("constant", _, int(axis)) if axis >= 0:
                    given["1"] = terms.constant(axis - self._ranks[given["0"]])
        if spelling not in self._callees:
            return terms.of("Call", self.term(function, scope), *sorted(given.items()))
        callee, newest = self._callees[spelling]
        self.called.append(newest)
        by_name = {name: one for one in newest.parameters for name in (*one.former_names, one.name)}
        # An argument at today's default is left out, whether or not the formula spells it.
        for at, parameter in enumerate(callee.parameters):
            value = given.pop(parameter.name, given.pop(str(at), terms.constant(parameter.default)))
            now = by_name.get(parameter.name, parameter)
            if value != terms.constant(now.default):
                given[now.name] = value
        return terms.of("Call", (newest.is_in_catalogue, newest.path), *sorted(given.items()))

    def _comprehension(self, item: ast.expr, loops: list[ast.comprehension], scope: Scope) -> Term:
        terms, parts = self._terms, []
        for loop in loops:
            source = self.term(loop.iter, scope)
            # The depth tells apart two loops over one list.
            depth = terms.of("loop", scope.get("for"))
            scope = {
                **scope,
                "for": depth,
                **self._bound(loop.target, terms.of("item", source, depth)),
            }
            parts += [source, self.term(loop.ifs, scope)]
        return terms.of("comprehension", self.term(item, scope), *parts)


def parameter_scope(terms: Terms, op: Op, successor: Op) -> dict[str, Term]:
    """Each parameter and output of `op`, under the name that it has in `successor`."""
    now = {former: one.name for one in successor.parameters for former in one.former_names}
    scope = {}
    for at, output in enumerate(op.outputs):
        scope[output.name] = terms.of("output", at)
        scope[f"grad_{output.name}"] = terms.of("grad", at)
    scope["grad"] = terms.of("grad", 0)
    return scope | {
        one.name: terms.of("name", now.get(one.name, one.name)) for one in op.parameters
    }
