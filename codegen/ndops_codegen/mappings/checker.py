"""From a mapping's fields to its checked model."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import itertools
import keyword
import re
from collections.abc import Iterator, Sequence

from ..formulas import syntax
from ..formulas.syntax import FormulaError, is_public
from ..model import Default, Plain
from ..problems import Place, Report, did_you_mean
from ..reading.node import Node
from .formulas import MappingTranslator, NewTranslator, targets_of
from .model import Arity, Assignment, Attribute, Input, Mapping, Requirement, Signature

ATTRIBUTE_TYPES = {
    "bool": "bool",
    "int": "int",
    "float": "float",
    "str": "str",
    "ints": "list[int]",
    "floats": "list[float]",
    "strs": "list[str]",
    "dtype": "_rt.DType",
    "dtypes": "list[_rt.DType]",
    "tensor": "_rt.Array",
    "any": "_typing.Any",
}
"""The kinds of attribute, each with its type in a converter."""
_INPUT = re.compile(r"(\*?)(\w+)(\??)")


def without_overlap(mappings: Sequence[Mapping], report: Report) -> list[Mapping]:
    by_start = sorted(
        ((name, mapping) for mapping in mappings for name in mapping.names),
        key=lambda named: (named[0], named[1].since),
    )
    for (name, earlier), (next_name, later) in itertools.pairwise(by_start):
        if name == next_name and (earlier.until is None or earlier.until >= later.since):
            message = f"{name}: version {later.since} is mapped at {earlier.place} too"
            report.add(later.place, "duplicate-op", message)
    return sorted(mappings, key=lambda mapping: (mapping.names, mapping.since))


class Checker:
    def __init__(self, node: Node, report: Report) -> None:
        self._node, self._report = node, report
        self._names = tuple(node.all("name"))
        self._is_sound = True

    @contextlib.contextmanager
    def _checking(self, field: str, place: Place | None = None) -> Iterator[None]:
        try:
            yield
        except FormulaError as error:
            self._is_sound = False
            subject = self._names[0] if self._names else "a mapping"
            rule = error.rule.replace("gradient", "mapping")
            where = place or self._node.at(field)
            self._report.add(where, rule, f"{subject}: {field}: {error.message}")

    def signature(self) -> Signature:
        inputs: list[Input] = []
        attributes: list[Attribute] = []
        with self._checking("inputs"):
            inputs = [checked_input(word) for word in words(self._node.text("inputs"))]
        with self._checking("attributes"):
            attributes = _attributes(self._node.text("attributes"))
            names = [one.name for one in inputs] + [one.name for one in attributes]
            if twice := [name for name in names if names.count(name) > 1]:
                raise FormulaError("mapping-name", f"{twice[0]} is declared twice")
        return Signature(tuple(inputs), tuple(attributes))

    def mapping(self, new_translator: NewTranslator, ignored: Sequence[str] = ()) -> Mapping:
        self._check_heading()
        inputs, attributes = self.signature()
        translator = new_translator(inputs, [one.name for one in attributes])
        mapping = self._with_formulas(translator, inputs, attributes)
        with self._checking("attributes"):
            free = [one.name for one in attributes if len(one.choices) == 0]
            unread = [name for name in free if name not in translator.used]
            if unread and self._is_sound and not mapping.function:
                message = f"nothing reads {unread[0]}; use it, restrict it, or list it in ignore"
                raise FormulaError("mapping-name", message)
        return dataclasses.replace(mapping, ignored=(*ignored, *mapping.ignored))

    def _with_formulas(
        self,
        translator: MappingTranslator,
        inputs: tuple[Input, ...],
        attributes: tuple[Attribute, ...],
    ) -> Mapping:
        node = self._node
        requirements, lets, outputs = self._formulas(translator)
        function = self._function(translator)
        return Mapping(
            self._names,
            node.place,
            node.get("since", 0),
            node.get("until"),
            node.text("doc"),
            inputs,
            attributes,
            tuple(words(node.text("ignore"))),
            tuple(requirements),
            tuple(lets),
            tuple(outputs),
            function,
            frozenset(translator.function_modules),
            frozenset(translator.modules),
            frozenset(translator.called_formulas),
        )

    def _check_heading(self) -> None:
        node = self._node
        with self._checking("name"):
            if not self._names or not all(self._names):
                raise FormulaError("missing-name", "it has none")
        with self._checking("until"):
            if node.get("until", node.get("since", 0)) < node.get("since", 0):
                raise FormulaError("bad-field", "it lies before since")

    def _function(self, translator: MappingTranslator) -> str:
        function = self._node.text("function")
        with self._checking("function"):
            if function:
                module, _, name = function.partition(".")
                if not (is_public(module) and is_public(name)):
                    raise FormulaError("bad-field", "it must have the form module.function")
                translator.use_functions(module)
        return function

    def _formulas(
        self, translator: MappingTranslator
    ) -> tuple[list[Requirement], list[Assignment], list[Assignment]]:
        node = self._node
        requirements: list[Requirement] = []
        lets: list[Assignment] = []
        outputs: list[Assignment] = []
        for text, place in node.placed("require"):
            with self._checking("require", place):
                for condition in syntax.conditions(text):
                    test = translator.condition(condition).code
                    syntax.python(test)
                    requirements.append(Requirement(ast.unparse(condition), test))
        for text, place in node.placed("let"):
            with self._checking("let", place):
                lets += (_assignment(one, translator, "") for one in syntax.assignments(text))
        with self._checking("outputs"):
            for at, statement in enumerate(syntax.statements(node.text("outputs"))):
                if "function" not in node:
                    outputs.append(_assignment(statement, translator, f"_output_{at}"))
                elif isinstance(statement, ast.Expr):
                    outputs.append(Assignment(targets_of(statement.value), None))
                else:
                    raise FormulaError("bad-field", "beside a function, it only names the outputs")
            if "outputs" not in node and "function" not in node:
                raise FormulaError("bad-field", 'give formulas or a function; "" for no output')
        return requirements, lets, outputs


def words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def checked_input(word: str) -> Input:
    match = _INPUT.fullmatch(word)
    if not match or not is_public(match[2]) or keyword.iskeyword(match[2]):
        raise FormulaError("mapping-grammar", f"{word!r} is none of name, name? and *name")
    return Input(match[2], Arity.MANY if match[1] else Arity.OPTIONAL if match[3] else Arity.ONE)


def _assignment(statement: ast.stmt, translator: MappingTranslator, unnamed: str) -> Assignment:
    match statement:
        case ast.Assign([target], value):
            targets = targets_of(target)
        case ast.Expr(ast.Starred(value)):
            targets = (f"*{unnamed}",)
        case ast.Expr(value):
            targets = (unnamed,)
        case _:
            raise FormulaError("mapping-grammar", "it takes formulas, each with a name or without")
    code, static_type = translator.value(value)
    syntax.python(code)
    if isinstance(statement, ast.Assign):
        translator.declare(target.value if isinstance(target, ast.Starred) else target, static_type)
    return Assignment(targets, code)


def _attributes(text: str) -> list[Attribute]:
    """Parse attributes, which are written like the parameters of a Python function."""
    match syntax.statements(f"def _(*, {text}): ..." if text.strip() else "def _(): ..."):
        case [ast.FunctionDef(args=ast.arguments(kwarg=None) as listed)]:
            return list(map(_attribute, listed.kwonlyargs, listed.kw_defaults))
    raise FormulaError("mapping-grammar", "it takes a list such as axis: int, alpha = 1.0")


def _attribute(parameter: ast.arg, given: ast.expr | None) -> Attribute:
    name, default = parameter.arg, None if given is None else _literal(given)
    choices: tuple[Plain, ...] = ()
    match parameter.annotation:
        case ast.Name(kind):
            pass
        case ast.List([_, *_]) if isinstance(listed := _literal(parameter.annotation), tuple):
            kind, choices = type(listed[0]).__name__, listed
        case None if isinstance(default, tuple) and default:
            kind = f"{type(default[0]).__name__}s"
        case None if default is not None and not isinstance(default, tuple):
            kind = type(default).__name__
        case _:
            raise FormulaError("mapping-grammar", f"{name} needs a kind, or a list of its values")
    if not is_public(name):
        raise FormulaError("mapping-name", f"{name} is not a public name")
    if kind not in ATTRIBUTE_TYPES:
        raise FormulaError(
            "mapping-name", f"{name}: no kind is {kind}{did_you_mean(kind, ATTRIBUTE_TYPES)}"
        )
    if choices and default is not None and default not in choices:
        raise FormulaError("default-type", f"{name}: its default is not among its values")
    return Attribute(name, kind, given is None, default, choices)


def _literal(node: ast.expr) -> Default:
    match node:
        case ast.Constant(None):
            return None
        case ast.List(items) | ast.Tuple(items):
            return tuple(map(_plain, items))
    return _plain(node)


def _plain(node: ast.expr) -> Plain:
    match node:
        case ast.Constant(int() | float() | str() as value):
            return value
        case ast.Name("inf"):
            return float("inf")
        case ast.UnaryOp(ast.USub(), operand) if not isinstance(value := _plain(operand), str):
            return -value
    raise FormulaError("mapping-grammar", f"{ast.unparse(node)[:60]!r} is no plain value")
