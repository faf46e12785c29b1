"""A strided slice, which is Python's subscript, as Slice, Squeeze and Unsqueeze."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....kernels.arguments.subscripts import Masks
from .....ops.catalogue import catalogue
from .....ops.op import Op
from ....conversion import tools
from . import onnx

_FAR = np.iinfo(np.int64).max - 1
"""Beyond any size. onnxruntime gives the greatest int64 a meaning of its own."""


def _either(condition: Any, first: Any, second: Any) -> Any:
    """One of two integers, now if the condition is known, and else in the run."""
    if isinstance(condition, Variable):
        return onnx.Where(condition, tools.tensor(first, np.int64), tools.tensor(second, np.int64))
    return first if condition else second


def strided_slice(
    x: Variable, starts: Sequence[Any], stops: Sequence[Any], steps: Sequence[Any], op: Op
) -> Any:
    masks = Masks.among(op.arguments)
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
                cuts[axis] = starts[at], _either(_is_last(starts[at]), _FAR, starts[at] + 1), 1
                dropped.append(axis)
            elif not (from_edge and to_edge and tools.known(steps[at]) == 1):
                ends = None if from_edge else starts[at], None if to_edge else stops[at]
                cuts[axis] = _cut(x, axis, *ends, steps[at])
            axis += 0 if is_new else sign
            new_axis += 0 if shrinks and not is_new else sign
    if x.shape == () and not all(flag[1] or flag[3] for flag in flags):
        return np.empty(0, x.dtype)
    if cuts:
        firsts, lasts, paces = zip(*cuts.values(), strict=True)
        x = onnx.Slice(x, firsts, lasts, list(cuts), paces)
    x = onnx.Squeeze(x, dropped) if dropped else x
    return onnx.Unsqueeze(x, added) if added else x


def _is_last(index: Any) -> Any:
    return catalogue.math.equals(index, -1) if isinstance(index, Variable) else index == -1


def _cut(x: Variable, axis: int, start: Any, stop: Any, step: Any) -> tuple[Any, Any, Any]:
    stop = _either(step > 0, _FAR, -_FAR) if stop is None else stop
    if start is None:
        return _either(step > 0, 0, -1), stop, step
    if isinstance(step, Variable) or step < 0:
        # Backwards from before the first element, Python takes nothing, and ONNX that element.
        size = tools.scalar(catalogue.base.size_at(x, axis))
        stop = _either(step < 0, _either(start < -size, size, stop), stop)
    return start, stop, step
