"""Check an op's contract: the shapes of its tensors, and the conditions in `require`."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import replace

from ..formulas import syntax
from ..formulas.callees import Resolver
from ..formulas.static_types import Kind, KnownFrom, called
from ..formulas.syntax import FormulaError
from ..model import Body, Contract, Formula, Op, ValueKind
from ..problems import Report
from . import shapes
from .body_writer import BodyWriter, parameter_scope, readable_lets
from .shapes import Size


def with_checked_contract(op: Op, resolver: Resolver, report: Report) -> Op:
    op = _with_stated_contract(op, resolver, report)
    return _with_forward_op(op, resolver, report) if op.gradient_of else op


def _with_forward_op(op: Op, resolver: Resolver, report: Report) -> Op:
    forward = resolver.own_op(op.gradient_of.split("."))
    if forward is None or forward.link or forward.gradient_of:
        message = f"{op.name}: gradientOf names no forward op of this schema: {op.gradient_of!r}"
        report.add(op.place, "unknown-reference", message)
        return op
    names = op.parameters_by_name
    if lacking := [
        one.name for one in forward.parameters if one.required and one.name not in names
    ]:
        message = f"{op.name} lacks {', '.join(lacking)}, which {forward.name} needs"
        report.add(op.place, "unknown-reference", message)
    stated = op.contract or Contract((), {}, {}, {}, None)
    read = {*stated.reads, *(f"grad_{output.name}" for output in forward.outputs)}
    read |= {one.name for one in forward.parameters if one.kind != ValueKind.SEED}
    reads = tuple(name for name in names if name in read)
    return replace(op, contract=stated._replace(reads=reads, forward_class=forward.class_name))


def _with_stated_contract(op: Op, resolver: Resolver, report: Report) -> Op:
    stated_inputs = {one.name: one.shape for one in op.parameters if one.shape}
    stated_outputs = {one.name: one.shape for one in op.outputs if one.shape}
    if not (stated_inputs or stated_outputs or op.requirements):
        return op
    checker = _Checker(op, resolver, report)
    inputs = checker.words(stated_inputs, is_output=False)
    outputs = checker.words(stated_outputs, is_output=True)
    # The runtime finds the sizes, and passes them in.
    sizes = {name: size._replace(python="") for name, size in shapes.sizes_of(op, inputs).items()}
    arithmetic: dict[str, Body] = {}
    lets = {name: tree for name, tree in _lets_by_name(op).items() if name not in sizes}
    for stated, listed in ((stated_inputs, inputs), (stated_outputs, outputs)):
        for name, words in listed.items():
            writer = checker.writer(sizes)
            with writer.checking(stated[name], f"the shape of {name}"):
                others = [word for word in words if word not in lets]
                shapes.check_names(op, inputs, others, is_output=listed is outputs)
                for word in words:
                    if word in lets or shapes.is_arithmetic(word):
                        tree = lets.get(word) or shapes.arithmetic(word)
                        arithmetic[word] = _arithmetic(word, tree, checker.writer(sizes))
    always_given = {name: words for name, words in inputs.items() if op.parameter(name).required}
    may_be_absent = sizes.keys() - shapes.sizes_of(op, always_given).keys()
    conditions = _conditions(op, checker.writer(sizes), may_be_absent) if op.requirements else None
    bodies = [*arithmetic.values(), *filter(None, [conditions])]
    read = {*inputs, *(name for body in bodies for name in body.parameters)}
    read |= {
        shapes.name_in(word) for words in (*inputs.values(), *outputs.values()) for word in words
    }
    contract = Contract(
        tuple(parameter.name for parameter in op.parameters if parameter.name in read),
        {name: " ".join(words) for name, words in inputs.items()},
        {name: " ".join(words) for name, words in outputs.items()},
        arithmetic,
        conditions,
    )
    return replace(op, contract=contract)


def sizes_in(op: Op) -> dict[str, Size]:
    inputs = op.contract.inputs if op.contract else {}
    return shapes.sizes_of(op, {name: shape.split() for name, shape in inputs.items()})


class _Checker:
    def __init__(self, op: Op, resolver: Resolver, report: Report) -> None:
        self._op, self._resolver, self._report = op, resolver, report

    def writer(self, sizes: Mapping[str, Size]) -> BodyWriter:
        writer = BodyWriter(
            self._op, parameter_scope(self._op), sizes, self._resolver, self._report
        )
        writer.translator.latest_condition = KnownFrom.SIZES
        return writer

    def words(self, stated: Mapping[str, Formula], is_output: bool) -> dict[str, list[str]]:
        found, writer = {}, self.writer({})
        for name, shape in stated.items():
            with writer.checking(shape, f"the shape of {name}"):
                found[name] = shapes.words_of(shape, self._op, is_output)
        return found


def _lets_by_name(op: Op) -> dict[str, ast.expr]:
    """The formula of each `let` that names one value, which an output's shape may use as a size."""
    lets = {}
    for _, assignment in readable_lets(op):
        (target,) = assignment.targets
        if isinstance(target, ast.Name) and target.id not in op.parameters_by_name:
            lets[target.id] = assignment.value
    return lets


def _arithmetic(word: str, tree: ast.expr, writer: BodyWriter) -> Body:
    try:
        code, static_type = writer.translator.value(tree)
    except FormulaError as error:
        raise shapes.bad_shape(error.message) from None
    if (
        static_type.kind != Kind.PLAIN
        or static_type.source > KnownFrom.SIZES
        or isinstance(code, ast.Constant)
    ):
        raise shapes.bad_shape(f"{word[:40]!r} is no arithmetic on sizes and integer options")
    writer.write(ast.Expr(code))
    return writer.body()


def _conditions(op: Op, writer: BodyWriter, may_be_absent: set[str]) -> Body:
    translator = writer.translator
    writer.write_lets(op.requirements)
    for formula in op.requirements:
        with writer.checking(formula, "require"):
            for condition in syntax.conditions(formula.text):
                code, static_type = translator.value(condition)
                if static_type.source > KnownFrom.SIZES or static_type.kind not in (
                    Kind.PLAIN,
                    Kind.UNKNOWN,
                ):
                    raise syntax.bad_grammar(
                        f"{syntax.excerpt(condition)} is no condition on sizes and options. For a "
                        "list option write all(...); for a tensor, call assert_true in a definition"
                    )
                if not may_be_absent.isdisjoint(syntax.names_in(code)):
                    code = ast.Lambda(ast.arguments([], [], None, [], [], None, []), code)
                writer.write(
                    ast.Expr(called("_rt.need", code, ast.Constant(ast.unparse(condition))))
                )
                translator.assume(condition)
    return writer.body()
