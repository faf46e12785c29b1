"""Differentiate an op through its definition."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping, Sequence

from ..errors import MissingGradientError
from ..formulas.expansion import converted_arguments, expand_definition
from ..ir import list_gradient_ops
from ..ir.variable import Variable, map_leaves, variables_in, variables_of
from ..ops import gradient_rules
from ..ops import op as ops
from ..ops.catalogue import catalogue
from ..ops.op import Arguments, Gradients, Op
from ..signature import binding
from ..signature.descriptor import REQUIRED
from .gradients import Term, or_zeros, pull_back


def diff_by_definition(op: Op, grads: Sequence[Variable], forward: type[Op] | None) -> Gradients:
    """The op's gradients, from its definition.

    A `_bp` op has no definition of its own. It is rebuilt as the gradient of its `forward` op.
    """
    if forward is None:
        return diff_through(op, lambda arguments: expand_definition(op, arguments), grads)
    return diff_through(
        op, lambda arguments: gradients_of_forward(op, arguments, forward, expand_definition), grads
    )


def gradients_of_forward(
    op: Op, arguments: Arguments, forward: type[Op], build: Callable[[Op], Sequence[Variable]]
) -> list[Variable]:
    """The outputs of a `_bp` op, as the gradients of what `build` makes of its forward op."""
    program = next(variables_in(arguments)).program
    block, start = program.block, len(program.block.nodes)
    given = {
        parameter.name: arguments.get(parameter.name, parameter.default)
        for parameter in forward.descriptor.parameters
    }
    for name, argument in given.items():
        if argument is REQUIRED:
            raise MissingGradientError(f"{op.op_name} has no gradient, since it lacks {name}")
    call = ops.from_checked_arguments(forward, binding.bind(forward.descriptor, given))
    seeds: list[Term] = []
    spread = ops.by_output(call, build(call))
    for output, value in zip(forward.descriptor.outputs, spread, strict=True):
        grad = arguments.get(f"grad_{output.name}", None if seeds else arguments.get("grad"))
        if value is not None and grad is not None:
            seeds += zip(variables_of(value), variables_of(grad), strict=True)
    seeds = [(value, _shaped_like(grad, value)) for value, grad in seeds]
    present = zip(op.descriptor.outputs, ops.by_output(op, op.output_specs()), strict=True)
    wrt = [
        variable
        for output, spec in present
        if spec is not None
        for variable in variables_of(arguments[output.name.removeprefix("grad_")])
    ]
    return or_zeros(pull_back(block.nodes[start:], seeds, wrt), wrt)


def _shaped_like(grad: Variable, value: Variable) -> Variable:
    """A `_bp` op takes a gradient with or without axes of size 1, or one number for all."""
    if grad.shape == value.shape:
        return grad
    if grad.spec.size == 1:
        return catalogue.base.reshape(grad, ()) * catalogue.base.ones_like(value)
    return catalogue.base.reshape_as(grad, value)


def diff_through(
    op: Op, build: Callable[[Arguments], Sequence[object]], grads: Sequence[Variable]
) -> Gradients:
    """An op's gradients, from a function that builds its outputs again from other ops."""
    program = grads[0].program
    # One Variable may be passed as several arguments, and each needs its own gradient.
    arguments = map_leaves(converted_arguments(op), own_value)
    block, start = program.block, len(program.block.nodes)
    outputs = list(map(program.as_variable, build(arguments)))
    nodes, seeds = block.nodes[start:], list(zip(outputs, grads, strict=True))
    if any(node.call.descriptor.is_random for node in nodes) and not op.descriptor.is_random:
        raise MissingGradientError(
            f"{op.op_name} has no gradient, since the draws in its definitionFunction cannot be "
            "repeated; say `random: true` in its schema"
        )

    def gradients_for(names: Sequence[str]) -> Gradients:
        asked = {name: arguments[name] for name in names}
        wrt = list(variables_in(asked))
        found = dict(zip(wrt, pull_back(nodes, seeds, wrt), strict=True))
        by_name: Mapping[str, Variable] = map_leaves(asked, found.get)
        return {name: value if variables_of(value) else None for name, value in by_name.items()}

    names = list(
        dict.fromkeys(argument.name for argument in gradient_rules.differentiable_inputs(op))
    )
    with contextlib.suppress(MissingGradientError):
        return gradients_for(names)
    gradients: dict[str, Variable | Sequence[Variable | None] | None] = {}
    # Some input has no gradient, but the caller may need only the others.
    for name in names:
        with contextlib.suppress(MissingGradientError):
            gradients |= gradients_for([name])
    return gradients or gradients_for(names)  # which raises the first error again


def own_value(variable: Variable) -> Variable:
    """A new Variable with the same value, so that its gradient is collected separately."""
    if not gradient_rules.can_vary(variable) or list_gradient_ops.is_list(variable):
        return variable
    alias = catalogue.ops.Identity(variable).output_variable()
    alias.spec = variable.spec  # a constant's value stays known to shape rules
    return alias
