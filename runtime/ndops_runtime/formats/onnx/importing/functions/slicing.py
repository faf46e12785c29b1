"""A Slice whose axes and steps are known, as a strided slice with masks for the other axes."""

from __future__ import annotations

from typing import Any

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools

_FAR = 2**31 - 1
"""Exporters write a bound at least this large for an axis's end. ND4J takes none beyond it."""


def slice_known_axes(
    data: Variable, starts: Variable, ends: Variable, listed: list[int], strides: list[int]
) -> Variable:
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
        stride[axis], begin[axis] = step, _clamp(start)
        begin_mask &= ~(1 << axis)
        if not isinstance(stop, int) or (stop < _FAR if step > 0 else stop > -_FAR):
            end[axis] = _clamp(stop)
            end_mask &= ~(1 << axis)
    return catalogue.base.strided_slice(
        data, *map(tools.option, (begin, end, stride)), begin_mask=begin_mask, end_mask=end_mask
    )


def _clamp(bound: int | Variable) -> int | Variable:
    return min(max(bound, -_FAR), _FAR) if isinstance(bound, int) else bound
