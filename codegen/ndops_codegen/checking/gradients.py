"""Check an op's gradient formulas, or its `_bp` op."""

from __future__ import annotations

from dataclasses import replace

from ..formulas import Callee
from ..model import Op, Parameter
from ..problems import Report
from .formulas import Mistake, Resolver, Scope, checked_formula, parameter_scope


def with_checked_gradient(op: Op, resolver: Resolver, report: Report) -> Op:
    if not op.has_gradient:
        return op
    outputs = {
        name: output.name for output in op.outputs for name in (*output.former_names, output.name)
    }
    scope = {"grad": "grad"} if outputs else {}
    scope |= outputs | {f"grad_{name}": f"grad_{current}" for name, current in outputs.items()}
    scope |= parameter_scope(op)
    parameters = tuple(
        _with_checked_formula(parameter, op, scope, resolver, report) for parameter in op.parameters
    )
    try:
        backward = _backward(op, scope, resolver) if op.gradient_op else None
    except Mistake as mistake:
        report.add(op.place, mistake.rule, f"{op.name}: gradientOp: {mistake.message}")
        backward = None
    return replace(op, parameters=parameters, backward=backward)


def _with_checked_formula(
    parameter: Parameter, op: Op, scope: Scope, resolver: Resolver, report: Report
) -> Parameter:
    if parameter.gradient is None:
        return parameter
    subject = f"{op.name}: the gradient of {parameter.name}"
    formula = checked_formula(parameter.gradient, subject, scope, resolver, report)
    if formula is None:
        return parameter
    incoming = {"grad", *(f"grad_{output.name}" for output in op.outputs)}
    incoming -= {other.name for other in op.parameters}
    if not formula.is_zero and incoming.isdisjoint(formula.names):
        uses = " or ".join(sorted(incoming)) or "an output"
        report.add(formula.place, "gradient-ignored", f"{subject} does not use {uses}")
    return parameter._replace(gradient=formula)


def _backward(op: Op, scope: Scope, resolver: Resolver) -> Callee:
    backward, callee = resolver.find(op.gradient_op)
    required = [parameter.name for parameter in backward.parameters if parameter.required]
    if missing := [name for name in required if name not in scope]:
        message = f"{backward.name} needs {', '.join(missing)}, which {op.name} lacks"
        raise Mistake("gradient-name", message)
    wanted = {f"grad_{parameter.name}" for parameter in op.parameters}
    if wanted.isdisjoint(output.name for output in backward.outputs):
        message = f"{backward.name} has no output named grad_<an input of {op.name}>"
        raise Mistake("gradient-name", message)
    return callee
