"""The writer of one generated function, from formulas and the sizes and `let`s that they use."""

from __future__ import annotations

import ast
import contextlib
import keyword
from collections.abc import Collection, Iterable, Iterator, Mapping

from ..formulas import static_types, syntax
from ..formulas.callees import Resolver
from ..formulas.expressions import Scope
from ..formulas.named_formulas import readable_statements
from ..formulas.static_types import Elements, Kind, StaticType, Value, named
from ..formulas.syntax import FormulaError
from ..model import Body, Dtypes, Formula, Op, Output, Parameter, ValueKind
from ..problems import Report
from .op_translator import OpTranslator
from .shapes import Size

_ELEMENTS = {
    Dtypes.FLOATS: Elements.FLOATS,
    Dtypes.REALS: Elements.FLOATS,
    Dtypes.WIDE_REALS: Elements.FLOATS,
    Dtypes.BOOLEANS: Elements.BOOLEANS,
}


def static_type_of(parameter: Parameter) -> StaticType:
    if parameter.is_tensor:
        static_type = static_types.tensor(_ELEMENTS.get(parameter.dtypes, Elements.ANY))
        static_type = static_types.list_of(static_type) if parameter.many else static_type
    elif parameter.kind in (ValueKind.RAW, ValueKind.TENSOR_LIST):
        static_type = static_types.UNKNOWN
    elif parameter.kind == ValueKind.TEXT and parameter.many:
        static_type = static_types.list_of(static_types.PLAIN)
    else:
        kind = Kind.VECTOR if parameter.many or parameter.width else Kind.PLAIN
        static_type = StaticType(kind, may_be_variable=parameter.input_index is not None)
    is_optional = parameter.is_nullable and parameter.kind not in (ValueKind.SEED, ValueKind.RAW)
    return static_type._replace(may_be_none=is_optional)


def output_type(output: Output) -> StaticType:
    return static_types.list_of(static_types.tensor()) if output.many else static_types.tensor()


def parameter_scope(op: Op) -> dict[str, Value]:
    """An op's parameters, by their former names, their schema names and their own."""
    values = [
        (one, named(one.name, static_type_of(one))) for one in op.parameters if not one.is_variadic
    ]
    scope = {old: value for parameter, value in values for old in parameter.former_names}
    scope |= {parameter.schema_name: value for parameter, value in values}
    return scope | {parameter.name: value for parameter, value in values}


class BodyWriter:
    def __init__(
        self,
        op: Op,
        scope: Scope,
        sizes: Mapping[str, Size],
        resolver: Resolver,
        report: Report,
        takes_arrays: bool = False,
    ) -> None:
        self._op, self._report = op, report
        self._sizes = {name: size for name, size in sizes.items() if not keyword.iskeyword(name)}
        self._names = list(dict.fromkeys(ast.unparse(value.code) for value in scope.values()))
        size_scope = {name: named(name, size.type) for name, size in self._sizes.items()}
        self.translator = OpTranslator(resolver, {**scope, **size_scope}, takes_arrays)
        self._statements: list[str] = []

    @contextlib.contextmanager
    def checking(self, formula: Formula, subject: str) -> Iterator[None]:
        """Report a FormulaError, and any warning, at the formula."""
        found = []
        try:
            yield
        except FormulaError as error:
            found.append(error)
        for one in (*found, *self.translator.warnings):
            message = f"{self._op.name}: {subject}: {one.message}"
            self._report.add(one.place or formula.place, one.rule, message)
        self.translator.warnings.clear()

    def assume_requirements(self) -> None:
        for formula in self._op.requirements:
            with contextlib.suppress(FormulaError):  # the contract's own check reports it
                for condition in syntax.conditions(formula.text):
                    self.translator.assume(condition)

    def write_lets(self, formulas: Iterable[Formula] | None) -> None:
        """Write the `let`s that the formulas use, directly or not. With None, write them all."""
        lets: list[tuple[Formula, ast.Assign]] = []
        for formula in self._op.lets:
            with self.checking(formula, "let"):
                lets += [(formula, assignment) for assignment in syntax.assignments(formula.text)]
        if formulas is not None:
            lets = _needed(lets, formulas, self.translator.resolver)
        for formula, assignment in lets:
            (target,) = assignment.targets
            # Declare its names even if it is wrong, so that each use is not reported as well.
            unknown = {name: named(name, static_types.UNKNOWN) for name in syntax.names_in(target)}
            with self.checking(formula, "let"):
                self.write(self.translator.assignment(target, assignment.value))
            self.translator.scope = unknown | self.translator.scope

    def write(self, statement: ast.stmt) -> None:
        self._statements.append(syntax.python(statement))

    def body(self, parameters: Iterable[str] | None = None) -> Body:
        """The finished function. By default its parameters are the names that it uses."""
        used = self.translator.used
        sizes = {name: size.python for name, size in self._sizes.items() if name in used}
        reads = [f"{name} = {python}" for name, python in sizes.items() if python]
        used = used.union(*(syntax.names_in(ast.parse(python)) for python in sizes.values()))
        if parameters is None:
            given = [name for name, python in sizes.items() if not python]
            parameters = [
                *(name for name in self._names if name in used and name not in sizes),
                *given,
            ]
        return Body(
            tuple(parameters),
            (*reads, *self._statements),
            frozenset(self.translator.modules),
            tuple(self.translator.functions),
        )


def readable_lets(op: Op) -> list[tuple[Formula, ast.Assign]]:
    """The op's `let`s, without those that cannot be parsed. `write_lets` reports those."""
    lets: list[tuple[Formula, ast.Assign]] = []
    for formula in op.lets:
        with contextlib.suppress(FormulaError):
            lets += [(formula, assignment) for assignment in syntax.assignments(formula.text)]
    return lets


def trees_needed_by(formulas: Collection[Formula], op: Op, resolver: Resolver) -> list[ast.AST]:
    """The syntax of the formulas, and of the `let`s that they use."""
    needed = _needed(readable_lets(op), formulas, resolver)
    return [*(assignment for _, assignment in needed), *readable_statements(formulas)]


def _needed(
    lets: list[tuple[Formula, ast.Assign]], formulas: Iterable[Formula], resolver: Resolver
) -> list[tuple[Formula, ast.Assign]]:
    trees = readable_statements(formulas if lets else ())
    wanted = {name for tree in trees for name in _names_read(tree, resolver)}
    needed = []
    for formula, assignment in reversed(lets):
        if not wanted.isdisjoint(targets := syntax.names_in(assignment.targets[0])):
            needed.append((formula, assignment))
            wanted = wanted - targets | _names_read(assignment.value, resolver)
    return needed[::-1]


def _names_read(tree: ast.AST, resolver: Resolver) -> set[str]:
    """`**WindowConfig` reads each option of that config."""
    names = syntax.names_in(tree)
    for part in ast.walk(tree):
        match part:
            case ast.keyword(None, ast.Name(config_name)):
                names.update(resolver.options_of(config_name) or ())
    return names
