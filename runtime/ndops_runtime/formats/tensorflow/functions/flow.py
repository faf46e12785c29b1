"""Calls, branches and loops, whose bodies are the model's functions."""

from __future__ import annotations

from collections.abc import Sequence

from ....core import flow
from ....core.stock import stock
from ....core.variable import Variable
from ...importing import tools
from ..building import Function


def called(arguments: list[Variable], f: Function) -> list[Variable]:
    return f(arguments)


def truth_of(x: Variable) -> Variable:
    """A scalar is true unless it is zero or empty; any other tensor, if it has an element."""
    if x.ndim:
        return stock.base.size(x) > 0
    zero = "" if x.dtype.kind == "U" else tools.tensor(0, x.dtype)
    is_set = x if x.dtype == bool else stock.math.not_equals(x, zero)
    if x.ndim == 0:
        return is_set
    return (stock.base.size(x) > 0) & (stock.math.any(is_set) | (stock.base.rank(x) > 0))


def _is_settled(choice: Variable) -> bool:
    """Whether no run and no edit can change it. `tools.known` would look through weights."""
    return choice.kind == "constant" and not tools.is_float(choice)


def either(
    condition: Variable, arguments: list[Variable], then_branch: Function, else_branch: Function
) -> Sequence[Variable] | Variable:
    test = truth_of(condition)
    if _is_settled(condition):
        return (then_branch if tools.constant(test) else else_branch)(arguments)
    return flow.cond(
        tools.program(), test, lambda: then_branch(arguments), lambda: else_branch(arguments)
    )


def one_of(
    index: Variable, arguments: list[Variable], branches: Sequence[Function]
) -> Sequence[Variable] | Variable:
    """An index that is out of range takes the last branch."""

    def among(start: int, stop: int) -> Sequence[Variable] | Variable:
        if stop - start <= 1:
            return branches[start](arguments)
        middle = (start + stop) // 2
        is_early = (index >= 0) & (index < middle)
        return flow.cond(
            tools.program(), is_early, lambda: among(start, middle), lambda: among(middle, stop)
        )

    return among(0, len(branches))


def looped(initial: list[Variable], cond: Function, body: Function) -> list[Variable]:
    """TensorFlow passes all that a loop uses as its variables. Here those stay outside, so that
    constants stay constants, and handles handles.
    """
    carried = sorted(set(range(len(initial))) - body.unchanged()) or [0]

    def with_carried(values: Sequence[Variable]) -> list[Variable]:
        changed = dict(zip(carried, values, strict=True))
        return [changed.get(at, value) for at, value in enumerate(initial)]

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        (test,) = cond(with_carried(variables))
        following = body(with_carried(variables))
        return [truth_of(test), *(following[at] for at in carried)]

    starts = [initial[at] for at in carried]
    return with_carried(flow.loose_loop(tools.program(), starts, trip).outputs)
