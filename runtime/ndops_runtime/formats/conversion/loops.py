"""A counted loop that stacks the rows which its trips produce, as ONNX's Loop and Scan do."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...ir import control_flow
from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ...values.specs import TensorSpec
from . import tools

Step = Callable[[Variable, Sequence[Variable]], Sequence[Variable]]
"""It takes the trip's number and the variables, and returns their next values and then the rows."""


def counted_loop(
    limit: Variable | None,
    initial: Sequence[Variable],
    step: Step,
    row_count: int = 0,
    is_tested: bool = False,
) -> list[Variable]:
    """The variables' last values, then each row stacked over the trips.

    With `is_tested`, the loop also ends once its first variable is false.
    """
    width = len(initial)
    row_specs: list[TensorSpec] = []

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        number, carried, lists = variables[0], variables[1 : width + 1], variables[width + 1 :]
        test = carried[0] if limit is None else number < limit
        test = test & carried[0] if is_tested and limit is not None else test
        given = step(number, carried)
        if len(given) != width + len(lists):
            tools.refuse(f"its body gives {len(given)} values for {width} variables")
        row_specs[:] = [row.spec for row in given[width:]]
        pairs = zip(lists, given[width:], strict=True)
        written = [catalogue.lists.write_list(items, row, number) for items, row in pairs]
        return [test, number + 1, *given[:width], *written]

    empty = [tools.built(catalogue.ops.CreateList()) for _ in range(row_count)]
    starts = [tools.tensor(0, np.int64), *initial, *empty]
    trips, *outputs = control_flow.loose_loop(
        tools.program(), starts, trip, tools.node_name()
    ).outputs
    count = tools.scalar(trips if is_tested or limit is None else catalogue.math.maximum(limit, 0))
    rows = zip(outputs[width:], row_specs, strict=True)
    return [*outputs[:width], *(_stack_rows(items, row, count) for items, row in rows)]


def _stack_rows(items: Variable, row: TensorSpec, count: int | Variable) -> Variable:
    """Stack the list's rows, and restate the sizes that a tensor list does not keep track of."""
    base = catalogue.base

    def full() -> Variable:
        stacked = catalogue.lists.stack_list(items)
        if row.shape is None:
            return stacked
        sizes = [
            base.size_at(stacked, axis) if size is None else size
            for axis, size in enumerate(row.shape, 1)
        ]
        return base.reshape(stacked, tools.option([count, *sizes]))

    def empty() -> Variable:
        shape = [0, *(size or 0 for size in row.shape or ())]
        return tools.tensor(np.zeros(shape, row.dtype))

    return tools.branch(count > 0, full, empty)
