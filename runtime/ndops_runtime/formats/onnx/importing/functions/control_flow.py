"""If, Loop and Scan."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from .....ir import control_flow
from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools
from ....conversion.loops import counted_loop
from ..containers import Maybe, Value, as_variable
from ..scopes import Subgraph
from .optionals import has_element


def branch(condition: Variable, then_branch: Subgraph, else_branch: Subgraph) -> Sequence[Value]:
    # Exporters test a size this way, and then the other branch may not even fit the shapes.
    if tools.fixed(condition) is not None:
        return then_branch() if tools.scalar(condition) else else_branch()
    program = tools.program()
    blocks = program.block.branch(), program.block.branch()
    given = []
    for block, body in zip(blocks, (then_branch, else_branch), strict=True):
        with program.inside(block):
            given.append(body())
    if len(given[0]) != len(given[1]):
        tools.refuse(f"one branch gives {len(given[0])} values, and the other {len(given[1])}")
    optional = [
        at for at in range(len(given[0])) if any(isinstance(one[at], Maybe) for one in given)
    ]
    for block, values in zip(blocks, given, strict=True):
        with program.inside(block):
            block.results = (
                *(one.element if isinstance(one, Maybe) else as_variable(one) for one in values),
                *(has_element(values[at]) for at in optional),
            )
    outputs = control_flow.add_cond(_as_scalar(condition), blocks).outputs
    results: list[Value] = list(outputs[: len(given[0])])
    for at, is_present in zip(optional, outputs[len(results) :], strict=True):
        results[at] = Maybe(is_present, outputs[at])
    return results


def _as_scalar(x: Value) -> Variable:
    variable = as_variable(x)
    return variable if variable.shape == () else catalogue.base.reshape(variable, ())


def _output_count(body: object) -> int:
    if not isinstance(body, Subgraph):
        tools.refuse("its body must be a graph")
    return len(body.graph.output)


def loop(
    limit: Variable | None, condition: Variable | None, initial: Sequence[Value], body: Subgraph
) -> list[Variable]:
    def step(trip: Variable, carried: Sequence[Variable]) -> list[Variable]:
        # A body may declare its counter and its condition as vectors of one element.
        own = [
            one[None] if declared.type.tensor_type.shape.dim else one
            for one, declared in zip((trip, carried[0]), body.graph.input, strict=False)
        ]
        goes_on, *others = body(*own, *carried[1:])
        return [_as_scalar(goes_on), *map(as_variable, others)]

    starts = [
        tools.tensor(True) if condition is None else _as_scalar(condition),
        *map(as_variable, initial),
    ]
    rows = _output_count(body) - len(starts)
    return counted_loop(
        None if limit is None else _as_scalar(limit), starts, step, rows, is_tested=True
    )[1:]


def _scan_first_axes(
    step: Subgraph | Callable[..., Sequence[Value]],
    states: Sequence[Variable],
    sequences: Sequence[Variable],
    output_count: int,
) -> list[Variable]:
    """The last states, then the other outputs stacked. The sequences run along their first axes."""
    base = catalogue.base
    count = base.size_at(sequences[0], 0)
    for sequence in sequences[1:]:
        is_equal = catalogue.math.equals(base.size_at(sequence, 0), count)
        if tools.known(is_equal) is False:
            tools.refuse("its scan inputs differ in length")

    def trip(at: Variable, carried: Sequence[Variable]) -> list[Variable]:
        return list(map(as_variable, step(*carried, *(base.gather(one, at) for one in sequences))))

    return counted_loop(count, list(map(as_variable, states)), trip, output_count - len(states))


def scan(
    body: Subgraph, states: Sequence[Variable], sequences: Sequence[Variable]
) -> list[Variable]:
    return _scan_first_axes(body, states, sequences, _output_count(body))


def batched_scan(
    body: Subgraph, states: Sequence[Variable], sequences: Sequence[Variable]
) -> list[Variable]:
    def one_example(*example: Variable) -> list[Variable]:
        return scan(body, example[: len(states)], example[len(states) :])

    return _scan_first_axes(one_example, [], [*states, *sequences], _output_count(body))
