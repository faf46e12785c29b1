"""Calls, branches and loops, whose bodies are the model's functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ....ir import control_flow
from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ...conversion import tools
from ..node_builder import Function

_Values = Sequence[Variable]


def call(arguments: list[Variable], f: Function) -> list[Variable]:
    return f(arguments)


def truth_of(x: Variable) -> Variable:
    """A scalar is true unless it is zero or empty; any other tensor, if it has an element."""
    if x.ndim:
        return catalogue.base.size(x) > 0
    zero = "" if x.dtype.kind == "U" else tools.tensor(0, x.dtype)
    is_set = x if x.dtype == bool else catalogue.math.not_equals(x, zero)
    if x.ndim == 0:
        return is_set
    return (catalogue.base.size(x) > 0) & (
        catalogue.math.any(is_set) | (catalogue.base.rank(x) > 0)
    )


def _is_settled(choice: Variable) -> bool:
    """Whether no run and no edit can change it. `tools.known` would look through weights."""
    return choice.kind == "constant" and not tools.is_float(choice)


class _State:
    """The variables that some functions may write to. Their block takes and returns these too."""

    def __init__(self, functions: Sequence[Function], arguments: Sequence[Variable]) -> None:
        self._variables = functions[0].builder.variables
        self._handles = max(
            (function.changed_variables(arguments) for function in functions), key=len
        )

    def values(self) -> list[Variable]:
        return list(map(self._variables.read, self._handles))

    def build_from(
        self, build: Callable[[], list[Variable]], values: Sequence[Variable]
    ) -> _Values:
        """Call `build` from these values.

        Return its results, and then the variables' new values.
        """
        with self._variables.carrying(dict(zip(self._handles, values, strict=True))):
            return [*build(), *self.values()]

    def write_back(self, outputs: _Values) -> _Values:
        """Write the last outputs to the variables, and return the other outputs."""
        count = len(outputs) - len(self._handles)
        for handle, value in zip(self._handles, outputs[count:], strict=True):
            self._variables.write(handle, value)
        return outputs[:count]


def _one_branch_of(
    arguments: list[Variable], branches: Sequence[Function], is_before: Callable[[int], Variable]
) -> _Values:
    """`is_before` tests whether the branch to take comes before a position."""
    state = _State(branches, arguments)
    values = state.values()

    def among(start: int, stop: int) -> _Values:
        if stop - start <= 1:
            return state.build_from(lambda: branches[start](arguments), values)
        middle = (start + stop) // 2
        return tools.branch(
            is_before(middle), lambda: among(start, middle), lambda: among(middle, stop)
        )

    return state.write_back(among(0, len(branches)))


def branch_by_condition(
    condition: Variable, arguments: list[Variable], then_branch: Function, else_branch: Function
) -> _Values:
    test = truth_of(condition)
    if _is_settled(condition):
        return (then_branch if tools.constant(test) else else_branch)(arguments)
    return _one_branch_of(arguments, [then_branch, else_branch], lambda _: test)


def branch_by_index(
    index: Variable, arguments: list[Variable], branches: Sequence[Function]
) -> _Values:
    """An index that is out of range takes the last branch."""
    return _one_branch_of(arguments, branches, lambda position: (index >= 0) & (index < position))


def while_loop(initial: list[Variable], cond: Function, body: Function) -> list[Variable]:
    """A While node. TensorFlow passes everything that the loop reads as a loop variable.

    Here the ones that never change stay outside, so a constant or a handle is still known as one.
    """
    carried = sorted(set(range(len(initial))) - body.unchanged_positions()) or [0]
    state = _State([body], initial)
    if cond.changed_variables(initial):
        tools.refuse("a condition that changes a variable is not supported")

    def with_carried(values: _Values) -> list[Variable]:
        changed = dict(zip(carried, values, strict=True))
        return [changed.get(at, value) for at, value in enumerate(initial)]

    def trip(variables: _Values) -> _Values:
        def test_and_step() -> list[Variable]:
            arguments = with_carried(variables[: len(carried)])
            (test,), following = cond(arguments), body(arguments)
            return [truth_of(test), *(following[at] for at in carried)]

        return state.build_from(test_and_step, variables[len(carried) :])

    starts = [*(initial[at] for at in carried), *state.values()]
    loop = control_flow.loose_loop(tools.program(), starts, trip, tools.node_name())
    return with_carried(state.write_back(loop.outputs))
