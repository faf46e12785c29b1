"""A strided slice's entries and masks, as a Python subscript and as ND4J's slots."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from types import EllipsisType
from typing import Any, NamedTuple

from ...values.specs import Shape, Size, TensorSpec, known_sizes

Item = int | slice | EllipsisType | None
Ints = tuple[int, ...]
Entries = Ints | TensorSpec


class Masks(NamedTuple):
    """A strided slice's bit masks, in the order of ND4J's iArgs. Bit `i` applies to entry `i`."""

    begin_mask: int
    ellipsis_mask: int
    end_mask: int
    new_axis_mask: int
    shrink_axis_mask: int

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Masks:
        return cls(*(arguments[name] for name in cls._fields))


@functools.lru_cache(1024)
def subscript(begin: Ints, end: Ints, strides: Ints | None, masks: Masks) -> tuple[Item, ...]:
    """The subscript, always with one `...`, so that NumPy gives an array and not a scalar."""
    strides = strides or (1,) * len(begin)
    if not len(begin) == len(end) == len(strides):
        raise ValueError("begin, end and strides must have the same length")
    items: list[Item] = []
    for at, (start, stop, step) in enumerate(zip(begin, end, strides, strict=True)):
        from_edge, is_ellipsis, to_edge, is_new, shrinks = (mask >> at & 1 for mask in masks)
        if is_ellipsis or is_new:
            items.append(... if is_ellipsis else None)
        elif step == 0:
            raise ValueError("a stride must not be 0")
        else:
            items.append(
                start
                if shrinks
                else slice(None if from_edge else start, None if to_edge else stop, step)
            )
    if items.count(...) > 1:
        raise ValueError("ellipsis_mask may have one bit set")
    return tuple(items) if ... in items else (*items, ...)


def count_indexed_axes(items: Sequence[Item]) -> int:
    """Count the axes that the items of a subscript index. `None` and `...` count for nothing."""
    return sum(isinstance(item, (int, slice)) for item in items)


def sliced_shape(
    shape: Shape | None, begin: Entries, end: Entries, strides: Entries | None, masks: Masks
) -> Shape | None:
    given = [begin, end, *([strides] if strides else [])]
    lengths = {
        vector.size if isinstance(vector, TensorSpec) else len(vector) for vector in given
    } - {None}
    if shape is None or not lengths:
        return None
    count = lengths.pop() or 0
    entries = [known_sizes(vector) or (None,) * count for vector in given]
    stand_ins = [tuple(1 if entry is None else entry for entry in listed) for listed in entries]
    items = subscript(stand_ins[0], stand_ins[1], stand_ins[2] if strides else None, masks)
    if count_indexed_axes(items) > len(shape):
        if shape:
            raise ValueError(f"there are {count_indexed_axes(items)} entries for {len(shape)} axes")
        return (0,)
    sizes = iter(shape)
    result: list[Size] = []
    for at, item in enumerate(items):
        unread = masks.begin_mask >> at & 1, masks.end_mask >> at & 1, False
        is_known = isinstance(item, slice) and all(
            is_unread or listed[at] is not None
            for listed, is_unread in zip(entries, unread, strict=False)
        )
        if item is None:
            result.append(1)
        elif item is ...:
            result += [next(sizes) for _ in range(len(shape) - count_indexed_axes(items))]
        elif isinstance(item, slice):
            size = next(sizes)
            result.append(
                len(range(*item.indices(size))) if is_known and size is not None else None
            )
        else:
            size = next(sizes)
            if size is not None and entries[0][at] is not None and not -size <= item < size:
                raise ValueError(f"index {item} is out of range for size {size}")
    return tuple(result)
