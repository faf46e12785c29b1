"""`variable[key]`, as the arguments of a gather or a strided slice."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from ..errors import OpError
from ..values.types import Symbolic
from .stock import stock


def as_gather(x: Symbolic[Any], key: object) -> tuple[Any, int] | None:
    """The indices and the axis, if the key holds a tensor."""
    items = key if isinstance(key, tuple) else (key,)
    picks = [at for at, item in enumerate(items) if isinstance(item, (Symbolic, list, np.ndarray))]
    if not picks:
        return None
    others = (item for at, item in enumerate(items) if at != picks[0])
    if not all(isinstance(item, slice) and item == slice(None) for item in others):
        raise OpError(f"a subscript of {x!r} with a tensor in it may otherwise hold only ':'")
    return items[picks[0]], picks[0]


def as_slice(x: Symbolic[Any], key: object) -> dict[str, Any]:
    items = key if isinstance(key, tuple) else (key,)
    if x.spec.shape == () and any(item is not None and item is not ... for item in items):
        raise OpError(f"{x!r} is a scalar, and has no axis to index")
    try:
        begin, end, strides = zip(*map(_entry, items), strict=True) if items else ((), (), ())
    except TypeError:
        raise OpError(f"cannot index {x!r} with {key!r}") from None
    flags = {
        "begin_mask": [isinstance(item, slice) and item.start is None for item in items],
        "end_mask": [isinstance(item, slice) and item.stop is None for item in items],
        "ellipsis_mask": [item is ... for item in items],
        "new_axis_mask": [item is None for item in items],
        "shrink_axis_mask": [hasattr(item, "__index__") for item in items],
    }
    masks = {name: sum(bit << at for at, bit in enumerate(bits)) for name, bits in flags.items()}
    return {"begin": _joined(begin), "end": _joined(end), "strides": _joined(strides), **masks}


def _joined(numbers: tuple[Any, ...]) -> Any:
    is_dynamic = any(isinstance(number, Symbolic) for number in numbers)
    return stock.base.stack(numbers) if is_dynamic else numbers


def _bound(bound: Any) -> Any:
    if isinstance(bound, Symbolic) and bound.spec.shape == () and bound.dtype.kind in "iu":
        return stock.base.cast(bound, np.int64)
    return operator.index(bound)


def _entry(item: Any) -> tuple[int, int, int]:
    if item is None or item is ...:
        return 0, 0, 1
    if isinstance(item, slice):
        parts = zip((item.start, item.stop, item.step), (0, 0, 1), strict=True)
        start, stop, step = (default if part is None else _bound(part) for part, default in parts)
        return start, stop, step
    if isinstance(item, bool):
        raise TypeError
    return operator.index(item), operator.index(item) + 1, 1
