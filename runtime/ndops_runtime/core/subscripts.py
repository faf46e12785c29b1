"""`variable[key]`, as a strided slice or a gather."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import OpError
from ..signature.binding import is_variable
from .stock import stock

if TYPE_CHECKING:
    from .variable import Variable


def subscripted(x: Variable, key: Any) -> Variable:
    items = key if isinstance(key, tuple) else (key,)
    picks = [
        at
        for at, item in enumerate(items)
        if is_variable(item) or isinstance(item, (list, np.ndarray))
    ]
    if picks:
        axis = picks[0]
        others = (item for at, item in enumerate(items) if at != axis)
        if not all(isinstance(item, slice) and item == slice(None) for item in others):
            raise OpError(f"a subscript of {x!r} with a tensor in it may otherwise hold only ':'")
        return stock.base.gather(x, items[axis], axis)
    if x.shape == () and any(item is not None and item is not ... for item in items):
        raise OpError(f"{x!r} is a scalar, and has no axis to index")
    try:
        begin, end, strides = zip(*map(_entry, items), strict=True) if items else ((), (), ())
    except TypeError:
        raise OpError(
            f"cannot index {x!r} with {key!r}; base.strided_slice takes Variables as bounds"
        ) from None

    def mask(flags: list[bool]) -> int:
        return sum(flag << at for at, flag in enumerate(flags))

    return stock.base.strided_slice(
        x,
        begin,
        end,
        strides,
        begin_mask=mask([isinstance(item, slice) and item.start is None for item in items]),
        end_mask=mask([isinstance(item, slice) and item.stop is None for item in items]),
        ellipsis_mask=mask([item is ... for item in items]),
        new_axis_mask=mask([item is None for item in items]),
        shrink_axis_mask=mask([hasattr(item, "__index__") for item in items]),
    )


def _entry(item: Any) -> tuple[int, int, int]:
    if item is None or item is ...:
        return 0, 0, 1
    if isinstance(item, slice):
        parts = zip((item.start, item.stop, item.step), (0, 0, 1), strict=True)
        start, stop, step = (
            default if part is None else operator.index(part) for part, default in parts
        )
        return start, stop, step
    if isinstance(item, bool):
        raise TypeError
    return operator.index(item), operator.index(item) + 1, 1
