"""Reverse-mode differentiation. Gradients are nodes like any other."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..core.op import Gradients, Op
from ..core.stock import stock
from ..core.variable import Variable, ancestors, ops_of
from ..errors import GraphError, MissingGradientError, OpError
from ..execution.source import at_node
from ..graph.flow_ops import Merge
from ..graph.nodes import with_variables
from ..signature.binding import is_variable
from ..values import dtypes
from ..values.specs import broadcast_shapes


def backward(losses: Sequence[Variable], wrt: Sequence[Variable]) -> list[Variable]:
    """The gradient of the sum of all elements of `losses`, for each of `wrt`."""
    for variable in (*losses, *wrt):
        if not dtypes.is_float(variable.dtype):
            raise GraphError(f"a gradient needs floats, and {variable!r} holds none")
    ops = ops_of(ancestors(losses))
    varying = set(wrt)
    # Each loop variable may take a further pass, since its next value is made after it.
    for _ in range(1 + sum(isinstance(op, Merge) and op.is_loop for op in ops)):
        for op in ops:
            if any(variable in varying for _, _, variable in _carriers(op._declared())):
                varying.update(each for each in op._outputs or () if dtypes.is_float(each.dtype))

    terms: dict[Variable, list[Variable]] = {}
    for loss in losses:
        terms.setdefault(loss, []).append(stock.base.ones_like(loss))

    def total(variable: Variable) -> Variable:
        parts = terms.get(variable) or [stock.base.zeros_like(variable)]
        terms[variable] = [functools.reduce(operator.add, parts)]
        return terms[variable][0]

    for op in reversed(ops):
        outputs = op._outputs or ()
        wanted = {variable for _, _, variable in _carriers(op._declared()) if variable in varying}
        if wanted and any(output in terms for output in outputs):
            try:
                for variable, grad in _contributions(op, list(map(total, outputs)), wanted):
                    terms.setdefault(variable, []).append(grad)
            except Exception as error:
                explained = at_node(op, error)
                if explained is error:
                    raise
                raise explained from error
    return list(map(total, wrt))


def _carriers(op: Op) -> Iterator[tuple[str, int | None, Variable]]:
    """The arguments that a gradient can flow into: name, position in a list, and Variable."""
    for parameter in op.descriptor.parameters:
        if parameter.kind in ("integer", "boolean", "dtype") or parameter.dtypes in (
            "indices",
            "booleans",
        ):
            continue
        value = op._arguments.get(parameter.name)
        for at, member in enumerate(value) if type(value) is tuple else [(None, value)]:
            if is_variable(member) and dtypes.is_float(member.dtype):
                yield parameter.name, at, member


def _contributions(
    op: Op, grads: Sequence[Variable], wanted: set[Variable]
) -> Iterator[tuple[Variable, Variable]]:
    gradients = op.do_diff(grads)
    rule = f"{type(op).__name__}.do_diff"
    if not isinstance(gradients, Mapping):
        raise OpError(
            f"{rule} must return a dict by parameter name, not {type(gradients).__name__}"
        )
    for name in gradients.keys() - op._arguments.keys():
        raise OpError(f"{rule} returned {name!r}, which is none of {', '.join(op._arguments)}")
    for name, at, variable in _carriers(op):
        if variable not in wanted:
            continue
        if name not in gradients:
            raise MissingGradientError(
                f"{op.op_name} has no gradient for {name}; where it is zero, {rule} must give None"
            )
        grad: Any = gradients[name]
        if at is not None and grad is not None:
            if not isinstance(grad, Sequence) or len(grad) != len(op._arguments[name]):
                raise OpError(f"{rule} must give a list with a gradient for each of {name}")
            grad = grad[at]
        if grad is not None:
            yield variable, _fitted(variable.graph._lifted(grad), variable, op, name)


def _fitted(grad: Variable, variable: Variable, op: Op, name: str) -> Variable:
    """The gradient in the Variable's shape and dtype."""
    if grad.dtype != variable.dtype:
        grad = stock.base.cast(grad, variable.dtype)
    shape, own = grad.shape, variable.shape
    if shape is not None and own is not None:
        if shape == own and (None not in own or not _has_free_rival(op, variable)):
            return grad
        extra = len(shape) - len(own)
        if extra > 0 and shape[extra:] == own and None not in own:
            return stock.math.reduce_sum(grad, range(extra))
        pairs = list(itertools.zip_longest(shape[::-1], own[::-1], fillvalue=1))
        grows = any(given == 1 and size not in (1, None) for given, size in pairs)
        shrinks = any(size == 1 and given not in (1, None) for given, size in pairs)
        try:
            broadcast_shapes(shape, own)
        except ValueError:
            grows = shrinks = True
        if grows and shrinks:
            raise OpError(
                f"{op.op_name}: the gradient of {name} has shape {shape}, which does not fit {own}"
            )
    return stock.grad.add_bp(variable, grad, grad).grad_x


def _has_free_rival(op: Op, variable: Variable) -> bool:
    """Whether another input's free axis could broadcast this one's, should that turn out 1."""
    members = (
        each
        for value in op._arguments.values()
        for each in (value if isinstance(value, tuple) else [value])
    )
    return any(
        is_variable(each) and each is not variable and (each.shape is None or None in each.shape)
        for each in members
    )


def through_link(linked: Op, grads: Sequence[Variable]) -> Gradients:
    """A linked op's gradients, from the rule of the catalogue's op on the same Variables."""
    outputs = linked.output_variables()
    op = with_variables(outputs[0].graph, linked._declared())
    op._outputs = outputs
    gradients: Any = op.do_diff(grads)
    terms: dict[Variable, list[Variable]] = {}
    without_rule = set()
    for name, at, variable in _carriers(op):
        grad = (
            gradients.get(name)
            if at is None or gradients.get(name) is None
            else gradients[name][at]
        )
        if name not in gradients:
            without_rule.add(variable)
        elif grad is not None:
            terms.setdefault(variable, []).append(_fitted(grad, variable, op, name))

    def claimed(value: Any) -> Any:
        """A Variable that fills several slots has its whole gradient at the first."""
        if isinstance(value, tuple):
            return list(map(claimed, value))
        parts = terms.pop(value, None) if is_variable(value) else None
        return functools.reduce(operator.add, parts) if parts else None

    return {
        name: claimed(value)
        for name, value in linked._arguments.items()
        if not (is_variable(value) and value in without_rule)
    }
