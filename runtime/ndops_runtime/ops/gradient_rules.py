"""Call an op's gradient rule, and read its result."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import OpError
from ..formulas.operations import widen_half
from ..ir.variable import Variable, map_leaves, variables_in
from ..signature.kernel_functions import call_by_name, parameter_names
from ..values import dtypes
from ..values.specs import TensorListSpec
from . import gradient_shapes
from . import op as ops
from .catalogue import catalogue

if TYPE_CHECKING:
    from .op import Gradients, Op


def _scope(op: Op, grads: Sequence[Variable]) -> dict[str, object]:
    """The values that a gradient rule may ask for: outputs, their gradients, and arguments."""
    scope: dict[str, object] = {}
    outputs, spread = ops.by_output(op, op.output_variables()), ops.by_output(op, grads)
    for output, value, grad in zip(op.descriptor.outputs, outputs, spread, strict=True):
        scope[output.name], scope[f"grad_{output.name}"] = value, grad
    scope["grad"] = spread[0] if spread else None
    for parameter in op.descriptor.parameters:
        argument = ops.arguments_of(op)[parameter.name]
        is_passed_as_is = (
            argument is None or isinstance(argument, Variable) or parameter.kind == "tensor"
        )
        scope[parameter.name] = argument if is_passed_as_is else parameter.plain(argument)
    return scope


def by_rule(op: Op, grads: Sequence[Variable], rule: Callable[..., Gradients]) -> Gradients:
    """Call a gradient function with the values that it names.

    A user's rule, like a definition, computes on 16-bit floats in float32.
    """
    scope = _scope(op, grads)
    if not ops.is_from_catalogue(op):
        named = parameter_names(rule) or scope
        scope = {name: map_leaves(scope[name], widen_half) for name in named if name in scope}
    gradients: Gradients = call_by_name(rule, scope)
    return gradients


def can_vary(variable: Variable) -> bool:
    """Whether it holds floats or complex numbers, and so can have a gradient."""
    return dtypes.is_float(variable.dtype) or variable.dtype.kind == "c"


class DifferentiableInput(NamedTuple):
    """An argument that a gradient can flow into."""

    name: str
    position: int | None
    """Its index, if the parameter is a list of tensors."""
    variable: Variable


def differentiable_inputs(op: Op) -> Iterator[DifferentiableInput]:
    for parameter in op.descriptor.parameters:
        is_discrete = parameter.kind in ("integer", "boolean", "dtype")
        if is_discrete or parameter.dtypes in ("indices", "booleans"):
            continue
        value = ops.arguments_of(op).get(parameter.name)
        for position, member in enumerate(value) if type(value) is tuple else [(None, value)]:
            if isinstance(member, Variable) and can_vary(member):
                yield DifferentiableInput(parameter.name, position, member)


def gradient_for(
    op: Op, argument: DifferentiableInput, gradients: Mapping[str, Any]
) -> Variable | None:
    """Pick one argument's gradient from a rule's result, and give it that shape and dtype."""
    name, position, variable = argument
    grad = gradients[name]
    if position is not None and grad is not None:
        if not isinstance(grad, Sequence) or len(grad) != len(ops.arguments_of(op)[name]):
            raise OpError(
                f"{type(op).__name__}.do_diff must give a list with a gradient for each of {name}"
            )
        grad = grad[position]
    if grad is None:
        return None
    grad = variable.program.as_variable(grad)
    if isinstance(variable.spec, TensorListSpec):
        return grad
    if grad.dtype != variable.dtype:
        grad = catalogue.base.cast(grad, variable.dtype)
    if gradient_shapes.has_users_rule(op):
        grad = gradient_shapes.with_shape_check(grad, op, name, variable)
        if None in (variable.shape or ()):  # a free size of the gradient may turn out to be 1
            return catalogue.grad.add_bp(variable, grad, grad).grad_x
    return _unbroadcast(grad, op, variable)


def _unbroadcast(grad: Variable, op: Op, variable: Variable) -> Variable:
    shape, own = grad.shape, variable.shape
    if shape is not None and own is not None:
        if shape == own and (None not in own or not _may_be_broadcast(op, variable)):
            return grad
        extra = len(shape) - len(own)
        if extra > 0 and shape[extra:] == own and None not in own:
            return catalogue.math.reduce_sum(grad, range(extra))
    # ND4J has no op that sums to a shape known only in a run, but the gradient of add does so.
    return catalogue.grad.add_bp(variable, grad, grad).grad_x


def _may_be_broadcast(op: Op, variable: Variable) -> bool:
    """Whether the op may broadcast `variable` in a run, since another input has a free size."""
    return any(
        other is not variable and (other.shape is None or None in other.shape)
        for other in variables_in(ops.arguments_of(op))
    )
