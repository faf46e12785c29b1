"""Check an op's gradient. Formulas and a `gradientOp` both become one function."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import replace

from ..formulas import syntax
from ..formulas.callees import Resolver
from ..formulas.static_types import Value, called, named
from ..formulas.syntax import bad_name
from ..model import Formula, Op, Parameter, ValueKind
from ..problems import Report
from .body_writer import BodyWriter, output_type, parameter_scope, trees_needed_by
from .contracts import sizes_in


def with_checked_gradient(op: Op, resolver: Resolver, report: Report) -> Op:
    if op.lets:  # those that no formula uses are checked too
        _writer(op, resolver, report).write_lets(None)
    if not (op.gradients or op.gradient_op):
        return op
    writer = _writer(op, resolver, report)
    by_input: dict[str, ast.expr] = {}
    if op.gradient_op:
        with writer.checking(Formula(op.gradient_op, op.place), "gradientOp"):
            by_input = _by_backward_op(op, writer)
    else:
        writer.write_lets(op.gradients.values())
    for name, formula in op.gradients.items():
        with writer.checking(formula, f"the gradient of {name}"):
            by_input[name] = _by_formula(op.parameter(name), formula, op, writer, report)
    keys: list[ast.expr | None] = [ast.Constant(name) for name in by_input]
    writer.write(ast.Return(ast.Dict(keys, list(by_input.values()))))
    return replace(op, gradient=writer.body())


def with_forward_classes(ops: Sequence[Op], resolver: Resolver) -> list[Op]:
    """Let a backward op that states no gradient get one from its forward op's definition."""
    by_name = {op.name: op for op in ops}
    for op in (op for op in ops if op.is_defined and op.gradient_op and op.gradient):
        own = resolver.own_op(op.gradient_op.split("."))
        if own and not (own.has_gradient or own.no_gradient or own.link):
            by_name[own.name] = replace(by_name[own.name], forward_class=op.class_name)
    return list(by_name.values())


def _writer(op: Op, resolver: Resolver, report: Report) -> BodyWriter:
    scope: dict[str, Value] = {}
    for output in op.outputs:
        scope.setdefault("grad", named("grad", output_type(output)))
        for name in (*output.former_names, output.name):
            scope[name] = named(output.name, output_type(output))
            scope[f"grad_{name}"] = named(f"grad_{output.name}", output_type(output))
    writer = BodyWriter(op, scope | parameter_scope(op), sizes_in(op), resolver, report)
    writer.assume_requirements()
    return writer


def _by_formula(
    parameter: Parameter, formula: Formula, op: Op, writer: BodyWriter, report: Report
) -> ast.expr:
    tree, translator = syntax.expression(formula.text), writer.translator
    if isinstance(tree, ast.Constant) and tree.value == 0:
        return ast.Constant(None)
    incoming = {
        "grad",
        *(f"grad_{name}" for one in op.outputs for name in (one.name, *one.former_names)),
    }
    incoming -= op.parameters_by_name.keys()
    with translator.assuming(ast.Name(parameter.name)):
        code = translator.value(tree).code
    syntax.python(code)
    trees = trees_needed_by([formula], op, translator.resolver)
    if incoming.isdisjoint(name for one in trees for name in syntax.names_in(one)):
        uses = " or ".join(sorted(incoming)) or "an output"
        message = f"{op.name}: the gradient of {parameter.name} does not use {uses}"
        report.add(formula.place, "gradient-ignored", message)
    if parameter.kind == ValueKind.TENSOR and parameter.required:
        return code
    translator.used.add(parameter.name)
    return ast.IfExp(called("_rt.any_variable", ast.Name(parameter.name)), code, ast.Constant(None))


def _by_backward_op(op: Op, writer: BodyWriter) -> dict[str, ast.expr]:
    """Call the backward op with arguments by name. Its output `grad_x` is the gradient of `x`."""
    translator = writer.translator
    backward = translator.resolver.candidates(op.gradient_op.split("."))[0]
    names = [one.name for one in backward.inputs if one.name in translator.scope]
    required = [one.name for one in backward.inputs if one.is_required]
    if missing := [name for name in required if name not in names]:
        raise bad_name(f"{backward.name} needs {', '.join(missing)}, which {op.name} lacks")
    outputs = {f"grad_{name}": name for name in op.parameters_by_name}
    found = {
        outputs[result.name]: result.name for result in backward.results if result.name in outputs
    }
    if not found:
        raise bad_name(f"{backward.name} has no output named grad_<an input of {op.name}>")
    keywords = [ast.keyword(name, translator.value(ast.Name(name)).code) for name in names]
    call = translator.invocation(backward, [], keywords)
    if len(backward.results) == 1:
        return dict.fromkeys(found, call)
    writer.write(ast.Assign([ast.Name("_found")], call))
    return {name: ast.Attribute(ast.Name("_found"), output) for name, output in found.items()}
