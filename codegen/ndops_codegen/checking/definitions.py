"""Check ops that the schema defines in terms of other ops."""

from __future__ import annotations

import graphlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..model import Op, Output
from ..problems import Report
from .formulas import Resolver, checked_formula, parameter_scope


def with_checked_definition(op: Op, resolver: Resolver, report: Report) -> Op:
    """An output's formula may use the parameters, and earlier outputs that are always there."""
    if not op.definitions:
        return op
    if op.definition_function:
        message = f"{op.name}: give either definitions or a definitionFunction"
        report.add(op.place, "bad-field", message)
    if undefined := [output.name for output in op.outputs if not output.definition]:
        message = f"{op.name}: some outputs have a definition, but not {', '.join(undefined)}"
        report.add(op.place, "bad-field", message)
    scope = parameter_scope(op)
    outputs: list[Output] = []
    for output in op.outputs:
        subject = f"{op.name}: the definition of {output.name}"
        formula = output.definition and checked_formula(
            output.definition, subject, scope, resolver, report
        )
        outputs.append(output._replace(definition=formula or output.definition))
        if not output.optional:
            scope = dict.fromkeys((output.schema_name, output.name), output.name) | scope
    return replace(op, outputs=tuple(outputs))


def with_what_definitions_imply(ops: Sequence[Op], resolver: Resolver, report: Report) -> list[Op]:
    """The ops, each with the effects of what it calls, and each `_bp` op with its forward op."""
    by_name = {op.name: op for op in ops}
    for name in _callees_first(by_name, report):
        op = by_name[name]
        called = [
            by_name[callee.name] if callee.is_own else resolver.op_of(callee)
            for formula in op.definitions
            for callee in formula.callees
        ]
        draws_unseen = not op.is_random and any(other.is_random for other in called)
        if draws_unseen or any(other.has_effects for other in called):
            by_name[name] = replace(op, has_effects=True)
    for op in ops:
        if op.is_defined and op.backward and op.backward.is_own:
            backward = by_name[op.backward.name]
            if not (backward.has_gradient or backward.no_gradient or backward.link):
                by_name[backward.name] = replace(backward, forward_class=op.class_name)
    return list(by_name.values())


def _callees_first(ops: Mapping[str, Op], report: Report) -> list[str]:
    calls = {
        op.name: sorted(
            callee.name for formula in op.definitions for callee in formula.callees if callee.is_own
        )
        for op in ops.values()
        if op.definitions
    }
    while True:
        try:
            return list(graphlib.TopologicalSorter(calls).static_order())
        except graphlib.CycleError as error:
            circle: list[str] = error.args[1][::-1]
            message = f"{circle[0]}: its definition goes in a circle: {' calls '.join(circle)}"
            report.add(ops[circle[0]].definitions[0].place, "bad-field", message)
            del calls[circle[0]]
