"""Check ops that the schema defines in terms of other ops."""

from __future__ import annotations

import ast
import contextlib
import graphlib
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..formulas import syntax
from ..formulas.callees import Resolver
from ..formulas.static_types import Kind, Value, named
from ..formulas.syntax import FormulaError, dotted
from ..model import Op, Output, ValueKind
from ..problems import Report
from . import signature
from .body_writer import BodyWriter, parameter_scope, trees_needed_by
from .contracts import sizes_in

DEEPEST = 40
"""Building a definition recurses into those that it calls, and Python's stack has a limit."""
MOST_CALLS = 5000


def check_definitions(resolver: Resolver, report: Report) -> None:
    """Check each op after those that it calls, since it is random or has effects if they do."""
    for name in _callees_first(resolver, report):
        op = resolver.checked[name]
        if op.definitions:
            _check_fields(op, report)
            resolver.checked[name] = _with_checked_definition(op, resolver, report)


def _check_fields(op: Op, report: Report) -> None:
    if op.definition_function:
        message = f"{op.name}: give either definitions or a definitionFunction"
        report.add(op.place, "bad-field", message)
    if undefined := [output.name for output in op.outputs if not output.definition]:
        message = f"{op.name}: some outputs have a definition, but not {', '.join(undefined)}"
        report.add(op.place, "bad-field", message)


def _with_checked_definition(op: Op, resolver: Resolver, report: Report) -> Op:
    writer = _written(op, resolver, report)
    callees = writer.translator.callees
    if any(callee.is_random for callee in callees) and not op.is_random and not op.link:
        op = replace(op, parameters=tuple(signature.with_seed(op.parameters, op.place)))
        writer = _written(op, resolver, report)
    depth = 1 + max((callee.depth for callee in callees), default=0)
    size = writer.translator.size
    if depth > DEEPEST or size > MOST_CALLS:
        report.add(
            op.definitions[0].place,
            "too-large",
            f"{op.name}: its definition holds {size} calls of ops, {depth} definitions deep, once "
            f"those that it calls are written out. The limits are {MOST_CALLS} and {DEEPEST}",
        )
        depth = size = 1  # so that the ops that call it are not reported too
    return replace(
        op,
        definition=writer.body(one.name for one in op.parameters if not one.is_variadic),
        definition_size=(depth, max(size, 1)),
        has_effects=op.has_effects or any(callee.has_effects for callee in callees),
    )


def _written(op: Op, resolver: Resolver, report: Report) -> BodyWriter:
    """An output's formula may use the parameters, and earlier outputs that are always there."""
    writer = BodyWriter(op, parameter_scope(op), sizes_in(op), resolver, report, takes_arrays=True)
    translator, results = writer.translator, []
    if any(parameter.kind == ValueKind.SEED for parameter in op.parameters):
        translator.seed = ast.Name("seed")
    writer.assume_requirements()
    writer.write_lets(op.definitions)
    for output in op.outputs:
        if output.definition is None:
            continue
        name = f"_{output.name}_output" if output.name in translator.scope else output.name
        test = _presence(output, op)
        with (
            writer.checking(output.definition, f"the definition of {output.name}"),
            translator.assuming(test or ast.Constant(True)),
        ):
            value = translator.value(syntax.expression(output.definition.text))
            _check_count(output, value)
            code = ast.IfExp(test, value.code, ast.Constant(None)) if test else value.code
            is_only = len(op.outputs) == 1
            writer.write(ast.Return(code) if is_only else ast.Assign([ast.Name(name)], code))
            if not output.optional:
                earlier = dict.fromkeys((output.schema_name, output.name), named(name, value.type))
                translator.scope = earlier | translator.scope
        results.append(name)
    if len(results) > 1:
        writer.write(ast.Return(ast.Name(", ".join(results))))  # a Tuple would get brackets
    return writer


def _check_count(output: Output, value: Value) -> None:
    static_type = value.type
    if not output.many and static_type.kind == Kind.LIST and not static_type.is_weak:
        remedy = (
            f"pick one, as in .{static_type.fields[0]}"
            if static_type.fields
            else "join them, or say isArray: true"
        )
        raise syntax.bad_grammar(f"it gives several tensors; {remedy}")
    if output.many and static_type.kind in (Kind.TENSOR, Kind.PLAIN):
        raise syntax.bad_grammar("it gives one value, but the output is a list")


def _presence(output: Output, op: Op) -> ast.expr | None:
    """The condition under which the output is present, or None if it always is."""
    tests = [
        parameter.name if parameter.kind == ValueKind.BOOLEAN else f"{parameter.name} is not None"
        for parameter in op.parameters
        if parameter.name in (output.like, output.present_if)
        and (parameter.is_nullable or parameter.kind == ValueKind.BOOLEAN)
    ]
    return syntax.expression(" and ".join(tests)) if tests else None


def _called_ops_of_schema(op: Op, resolver: Resolver) -> Iterator[str]:
    trees, unread = trees_needed_by(op.definitions, op, resolver), dict(resolver.formulas)
    while trees:
        for call in (part for part in ast.walk(trees.pop()) if isinstance(part, ast.Call)):
            parts = dotted(call.func)
            if formula := unread.pop(".".join(parts), None):
                trees += formula.trees()
            with contextlib.suppress(FormulaError):
                if parts and (callee := resolver.own_op(parts)):
                    yield callee.name


def _callees_first(resolver: Resolver, report: Report) -> list[str]:
    ops: Mapping[str, Op] = resolver.checked
    calls = {
        op.name: sorted(set(_called_ops_of_schema(op, resolver)))
        for op in ops.values()
        if op.definitions
    }
    while True:
        try:
            return [*graphlib.TopologicalSorter(calls).static_order()]
        except graphlib.CycleError as error:
            circle: list[str] = error.args[1][::-1]
            message = f"{circle[0]}: its definition goes in a circle: {' calls '.join(circle)}"
            report.add(ops[circle[0]].definitions[0].place, "bad-field", message)
            del calls[circle[0]]
