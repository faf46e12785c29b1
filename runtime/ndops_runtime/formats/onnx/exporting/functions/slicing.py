"""Slices, splits and padding."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....kernels.arguments.subscripts import Masks
from .....ops.catalogue import catalogue
from ....conversion import tools
from . import axis_ops, onnx
from .shapes import Sizes, entries, is_scalar, listed

_FAR = np.iinfo(np.int64).max - 1
"""Beyond any size. onnxruntime gives the greatest int64 a meaning of its own."""


def chosen(condition: Any, first: Any, second: Any) -> Any:
    """One of two integers, now if the condition is known, and else in the run."""
    if isinstance(condition, Variable):
        return onnx.Where(condition, tools.tensor(first, np.int64), tools.tensor(second, np.int64))
    return first if condition else second


def subscripted(x: Variable, begin: Sizes, end: Sizes, strides: Sizes | None, **bits: int) -> Any:
    masks, starts, stops = Masks.among(bits), entries(begin), entries(end)
    steps = (strides is not None and entries(strides)) or [1] * len(starts)
    flags = [[bool(mask >> at & 1) for mask in masks] for at in range(len(starts))]
    # The entries after an ellipsis count their axes from the end, so no rank is needed.
    gap = next((at for at, flag in enumerate(flags) if flag[1]), len(flags))
    cuts: dict[int, tuple[Any, Any, Any]] = {}
    dropped, added = [], []
    for side, sign in ((range(gap), 1), (range(len(flags) - 1, gap, -1), -1)):
        axis = new_axis = min(sign, 0)
        for at in side:
            from_edge, _, to_edge, is_new, shrinks = flags[at]
            if is_new:
                added.append(new_axis)
            elif shrinks:
                cuts[axis] = starts[at], chosen(_is_last(starts[at]), _FAR, starts[at] + 1), 1
                dropped.append(axis)
            elif not (from_edge and to_edge and tools.known(steps[at]) == 1):
                ends = None if from_edge else starts[at], None if to_edge else stops[at]
                cuts[axis] = _cut(x, axis, *ends, steps[at])
            axis += 0 if is_new else sign
            new_axis += 0 if shrinks and not is_new else sign
    if is_scalar(x) and not all(flag[1] or flag[3] for flag in flags):
        return np.empty(0, x.dtype)
    if cuts:
        firsts, lasts, paces = zip(*cuts.values(), strict=True)
        x = onnx.Slice(x, firsts, lasts, list(cuts), paces)
    x = onnx.Squeeze(x, dropped) if dropped else x
    return onnx.Unsqueeze(x, added) if added else x


def _is_last(index: Any) -> Any:
    return catalogue.math.equals(index, -1) if isinstance(index, Variable) else index == -1


def _cut(x: Variable, axis: int, start: Any, stop: Any, step: Any) -> tuple[Any, Any, Any]:
    stop = chosen(step > 0, _FAR, -_FAR) if stop is None else stop
    if start is None:
        return chosen(step > 0, 0, -1), stop, step
    if isinstance(step, Variable) or step < 0:
        # Backwards from before the first element, Python takes nothing, and ONNX that element.
        size = tools.scalar(catalogue.base.size_at(x, axis))
        stop = chosen(step < 0, chosen(start < -size, size, stop), stop)
    return start, stop, step


def part_sizes(x: Variable, sizes: Sizes, axis: int) -> tuple[Variable, Variable]:
    """The sizes of the parts, with any -1 worked out, and the size that they leave over."""
    given = listed(sizes)
    rest = catalogue.base.size_at(x, axis) - catalogue.math.reduce_sum(
        catalogue.math.maximum(given, 0)
    )
    return catalogue.base.select(given < 0, rest, given), rest * catalogue.math.all(given >= 0)


def split(x: Variable, sizes: Sizes, axis: int) -> Any:
    count, (parts, rest) = len(entries(sizes)), part_sizes(x, sizes, axis)
    if tools.known(rest) == 0:
        return onnx.Split(x, parts, axis=axis, count=count)
    return onnx.Split(x, [parts, rest], axis=axis, count=count + 1)[:count]


def reversed_along(x: Variable, axis: Sizes | None) -> Any:
    axes = axis_ops.axes(x, axis)
    if axes is None:
        return x
    ones = catalogue.base.ones_like(listed(axes))
    return onnx.Slice(x, -ones, ones * -_FAR, axes, -ones)


def rolled(x: Variable, shift: Sizes, axis: Sequence[int] | None) -> Variable:
    shifts = entries(shift)
    if not axis:
        flat = rolled(catalogue.base.reshape(x, (-1,)), [sum(shifts)], [0])
        return catalogue.base.reshape_as(flat, x)
    for places, at in zip(shifts * len(axis) if len(shifts) == 1 else shifts, axis, strict=True):
        cut = -places % catalogue.math.maximum(catalogue.base.size_at(x, at), 1)
        x = onnx.Concat(
            onnx.Slice(x, [cut], [_FAR], [at]), onnx.Slice(x, [0], [cut], [at]), axis=at
        )
    return x


def padded(x: Variable, paddings: Variable, value: Any, mode: str) -> Any:
    if is_scalar(x):
        return x
    ends = tools.tensor(paddings, np.int64)
    if mode != "symmetric":
        filler = tools.tensor(tools.scalar(value), x.dtype) if mode == "constant" else None
        return onnx.Pad(x, catalogue.base.reshape(ends.T, (-1,)), filler, mode=mode)
    for axis, size in enumerate(tools.sizes_of(x)):
        if tools.known(ends[axis]) != [0, 0]:
            steps = catalogue.base.range(-ends[axis, 0], ends[axis, 1] + size)
            mirrored = catalogue.math.maximum(steps, -steps - 1)
            x = catalogue.base.gather(
                x, catalogue.math.minimum(mirrored, 2 * size - 1 - mirrored), axis
            )
    return x
