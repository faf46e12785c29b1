"""Ops that cut a tensor's edges off, or extend them."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools

_FAR = 2**31 - 1
"""Exporters write a bound at least this large for an axis's end. ND4J takes none beyond it."""


def sliced(
    data: Variable,
    starts: Variable,
    ends: Variable,
    axes: Variable | None,
    steps: Variable | None,
) -> Variable:
    count = next(
        filter(None, (one.spec.size for one in (starts, ends, axes, steps) if one is not None)),
        None,
    )
    if (count or 0) > tools.MOST_AXES:
        tools.refuse(f"it has bounds for {count} axes")
    listed = list(range(count)) if axes is None and count is not None else tools.known(axes)
    strides = [1] * (count or 0) if steps is None else tools.known(steps)
    if listed is None or strides is None or (data.ndim is None and min(listed, default=0) < 0):
        return _sliced_at_run(data, starts, ends, axes, steps)
    along = [tools.from_front(axis, data) for axis in listed]
    if len(set(along)) < len(along):
        tools.refuse(f"axes {listed} names an axis twice")
    width = max(along, default=0) + 1
    begin: list[Any] = [0] * width
    end: list[Any] = [0] * width
    stride = [1] * width
    begin_mask = end_mask = 2**width - 1
    for at, (axis, step) in enumerate(zip(along, strides, strict=True)):
        start, stop = tools.scalar(starts[at]), tools.scalar(ends[at])
        if step < 0 and not (isinstance(start, int) and start >= -1):
            start = tools.scalar(catalogue.math.maximum(start, -catalogue.base.size_at(data, axis)))
        stride[axis], begin[axis] = step, _bounded(start)
        begin_mask &= ~(1 << axis)
        if not isinstance(stop, int) or (stop < _FAR if step > 0 else stop > -_FAR):
            end[axis] = _bounded(stop)
            end_mask &= ~(1 << axis)
    return catalogue.base.strided_slice(
        data, *map(tools.option, (begin, end, stride)), begin_mask=begin_mask, end_mask=end_mask
    )


def _bounded(bound: int | Variable) -> int | Variable:
    return min(max(bound, -_FAR), _FAR) if isinstance(bound, int) else bound


def _spread(data: Variable, axes: Variable | None, values: Variable, others: int) -> Variable:
    """A value for each axis of `data`: `values` at `axes`, by default the first ones."""
    base, shape = catalogue.base, catalogue.base.shape_of(data)
    values = tools.tensor(values, np.int64)
    if axes is None:
        axes = base.cumsum(base.ones_like(values), 0) - 1
    positions = tools.from_end(axes, base.size(shape))
    return tools.folded(base.scatter_upd(base.fill_like(shape, others), positions, values))


def _sliced_at_run(
    data: Variable, starts: Variable, ends: Variable, axes: Variable | None, steps: Variable | None
) -> Variable:
    # Unlike Python, ONNX takes a backward slice that starts before the axis to start at 0.
    begin = catalogue.math.maximum(_spread(data, axes, starts, 0), -catalogue.base.shape_of(data))
    end = _spread(data, axes, ends, np.iinfo(np.int64).max)
    strides = _spread(data, axes, catalogue.base.ones_like(starts) if steps is None else steps, 1)
    return catalogue.base.strided_slice(data, begin, end, tools.option(strides))


def padded(
    data: Variable, pads: Variable, value: Variable | None, axes: Variable | None, mode: str
) -> Variable:
    """`pads` lists all that goes before, then all that goes after. A negative one cuts off."""
    base, math = catalogue.base, catalogue.math
    before, after = base.split(pads, 2)
    if axes is not None:
        before, after = _spread(data, axes, before, 0), _spread(data, axes, after, 0)
    told = base.concat([before, after]).spec.elements or [None]
    if any(amount is None or amount < 0 for amount in told):
        whole = base.shape_of(data)
        first = math.minimum(math.maximum(-before, 0), whole)
        left = math.maximum(whole - first + math.minimum(after, 0), 0)
        data = base.slice(data, tools.option(first), tools.option(left))
        # What one end cuts off beyond the tensor comes off the other end's padding.
        added = whole + before + after - left
        before = (
            math.minimum(math.maximum(before, 0), added) if mode == "constant" else before + first
        )
        after = added - before
    paddings = tools.folded(base.stack([before, after], axis=1))
    if mode == "constant":
        if value is None:
            return catalogue.nn.pad(data, paddings)
        return tools.padded_with(data, paddings, value)
    amounts = tools.known(paddings)
    if mode == "reflect" and amounts is not None and data.shape is not None:
        pairs = zip(data.shape, amounts, strict=True)
        if all(size is None or max(ends) < size for size, ends in pairs):
            return catalogue.nn.pad(data, paddings, mode="reflect")
    for axis in range(tools.rank_of(data)):
        ends = tools.scalar(before[axis]), tools.scalar(after[axis])
        if not all(isinstance(end, int) and end == 0 for end in ends):
            size = tools.scalar(base.size_at(data, axis))
            data = base.gather(data, tools.folded(_sources(size, *ends, mode)), axis)
    return data


def _sources(size: Any, before: Any, after: Any, mode: str) -> Variable:
    """For each position of a padded axis, the one that it copies."""
    math = catalogue.math
    last: Variable | int = size - 1
    positions: Variable = tools.built(catalogue.ops.Range(-before, size + after, dtype=np.int64))
    if mode == "edge":
        return math.minimum(math.maximum(positions, 0), last)
    if mode == "wrap":
        return positions % (last + 1)
    period = math.maximum(tools.tensor(2 * last), 1)
    return math.minimum(positions % period, -positions % period)
