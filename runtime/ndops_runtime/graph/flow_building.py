"""Build `cond` and `while_loop` from control-flow nodes."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.variable import Variable
from ..errors import GraphError
from ..signature.binding import is_variable
from ..values import convert, dtypes
from ..values.specs import fits
from .flow_ops import Enter, Exit, Merge, NextIteration, Switch

if TYPE_CHECKING:
    from .graph import Graph


class Scope:
    """A branch or a loop being built. What it uses from outside comes in through a gate."""

    def __init__(self, start: int, gate: Callable[[Variable], Variable]) -> None:
        self.start, self.gate = start, gate
        self.gated: dict[Variable, Variable] = {}


def brought_in(graph: Graph, variable: Variable, even_constant: bool = False) -> Variable:
    """`variable` as the innermost open scope sees it. Constants are the same everywhere."""
    if variable.kind == "constant" and not even_constant:
        return variable
    # A scope's gate may be made while an inner scope is open, and still lies outside that one.
    is_outside = variable.op is None
    for scope in graph._scopes:
        is_outside = is_outside or variable._serial <= scope.start
        if is_outside:
            if variable not in scope.gated:
                scope.gated[variable] = scope.gate(variable)
            variable = scope.gated[variable]
    return variable


@contextlib.contextmanager
def _within(graph: Graph, gate: Callable[[Variable], Variable], start: int) -> Iterator[None]:
    graph._scopes.append(Scope(start, gate))
    try:
        yield
    finally:
        graph._scopes.pop()


@contextlib.contextmanager
def _all_or_nothing(graph: Graph) -> Iterator[None]:
    with graph._lock:
        start = graph._serial
        try:
            yield
        except BaseException:
            graph._named = {
                name: each for name, each in graph._named.items() if each._serial <= start
            }
            raise


def _predicate(graph: Graph, value: Any) -> Variable:
    predicate = brought_in(graph, graph._lifted(value))
    if predicate.dtype != dtypes.BOOL or predicate.spec.size not in (1, None):
        raise GraphError(f"a condition must be one boolean, not {predicate!r}")
    return predicate


def _listed(result: Any) -> list[Any]:
    if result is None:
        raise GraphError("a branch or a loop's body must return its values, and returned None")
    return list(result) if isinstance(result, (tuple, list)) else [result]


def _as_variable(graph: Graph, value: Any, like: Any) -> Variable:
    """A Python number takes the dtype of its counterpart, if that loses nothing."""
    if convert.is_weak(value) and is_variable(like):
        value = np.asarray(
            value, dtypes.common([(like.dtype, False), (np.asarray(value).dtype, True)], "any")
        )
    return graph._lifted(value)


def cond(
    graph: Graph, predicate: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]
) -> Any:
    with _all_or_nothing(graph):
        test = _predicate(graph, predicate)
        results = {}

        def gate(side: int) -> Callable[[Variable], Variable]:
            return lambda variable: graph._apply(Switch.of(variable, test))[side]

        for side, branch in ((1, if_true), (0, if_false)):
            with _within(graph, gate(side), graph._serial):
                results[side] = branch()
        listed = {side: _listed(result) for side, result in results.items()}
        if len(listed[0]) != len(listed[1]):
            raise GraphError(
                f"one branch gives {len(listed[1])} values, and the other {len(listed[0])}"
            )
        merged: list[Variable] = []
        for pair in zip(listed[0], listed[1], strict=True):
            # A result passes a gate of its own, since it may rest on constants alone.
            values = [
                brought_in(graph, _as_variable(graph, pair[side], pair[1 - side]))
                for side in (0, 1)
            ]
            merged += graph._apply(Merge.of(gate(0)(values[0]), gate(1)(values[1]), None))
        return tuple(merged) if isinstance(results[1], (tuple, list)) else merged[0]


def while_loop(
    graph: Graph, condition: Callable[..., Any], body: Callable[..., Any], initial: Any
) -> Any:
    with _all_or_nothing(graph):
        starts = [
            brought_in(graph, graph._lifted(each), even_constant=True) for each in _listed(initial)
        ]
        if not starts:
            raise GraphError("a loop needs at least one variable")
        frame, start = graph._fresh_frame(), graph._serial
        merges = []
        for value in starts:
            (entered,) = graph._apply(Enter.of(value, frame, False))
            merges.append(Merge.of(entered, None, entered.spec))
        current = [graph._apply(merge)[0] for merge in merges]
        with _within(
            graph, lambda variable: graph._apply(Enter.of(variable, frame, True))[0], start
        ):
            test = _predicate(graph, condition(*current))
            sides = [graph._apply(Switch.of(each, test)) for each in current]
            following = _listed(body(*(inside for _, inside in sides)))
            _close_loop(graph, merges, current, following)
        final = tuple(graph._apply(Exit.of(outside))[0] for outside, _ in sides)
        return final if isinstance(initial, (tuple, list)) else final[0]


def _close_loop(
    graph: Graph, merges: Sequence[Merge], current: Sequence[Variable], following: Sequence[Any]
) -> None:
    if len(following) != len(current):
        raise GraphError(
            f"the loop has {len(current)} variables, but its body gives {len(following)}"
        )
    for at, (merge, before, value) in enumerate(zip(merges, current, following, strict=True)):
        after = brought_in(graph, _as_variable(graph, value, before), even_constant=True)
        if after.dtype != before.dtype or not fits(after.shape, before.shape):
            raise GraphError(
                f"loop variable {at} starts as {before.spec}, but the body makes it {after.spec}"
            )
        (merge._arguments["other"],) = graph._apply(NextIteration.of(after))
