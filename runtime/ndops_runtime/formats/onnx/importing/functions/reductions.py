"""The axes of a reduction, and a mean that keeps all the digits of integers."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools
from .reshapes import or_all


def axes_of(axes: Variable | None, data: Variable, noop_with_empty_axes: bool) -> Any:
    """Empty axes mean all axes, unless `noop_with_empty_axes` makes them mean none."""
    if not noop_with_empty_axes:
        return or_all(axes, data)
    return [] if axes is None else axes


def mean(data: Variable, axes: Any, keepdims: bool) -> Variable:
    """A mean of integers is rounded toward zero. They are divided first, so no sum overflows."""
    base, math, axes = catalogue.base, catalogue.math, tools.option(axes)
    if tools.is_float(data):
        return math.reduce_mean(data, axes, keepdims=keepdims)
    wide = tools.tensor(data, np.uint64 if data.dtype.kind == "u" else np.int64)

    def total(x: Variable, keepdims: bool = True) -> Variable:
        return math.reduce_sum(x, axes, keepdims=keepdims, dtype=wide.dtype)

    count = math.maximum(total(base.ones_like(wide)), 1)
    rest = total(wide % count)
    floor = total(wide // count) + rest // count
    rounded = base.select((floor < 0) & (rest % count > 0), floor + 1, floor)
    return tools.tensor(total(rounded, keepdims), data.dtype)
