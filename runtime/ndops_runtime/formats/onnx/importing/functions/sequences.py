"""ONNX's sequences. One of known length is a tuple of Variables, and any other a tensor list."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....values.specs import one_axis
from .....values.types import DType
from ....conversion import tools
from ....conversion.loops import counted_loop
from ..containers import Items, as_variable


def empty(dtype: DType) -> Items:
    return Items((), dtype)


def construct(tensors: Sequence[Variable]) -> Items:
    return Items(tuple(tensors), tensors[0].dtype)


def length(items: Items | Variable) -> Variable:
    count = len(items.tensors) if isinstance(items, Items) else catalogue.lists.size_list(items)
    return tools.tensor(count, np.int64)


def _index_from_front(position: Variable, items: Items | Variable) -> int | Variable:
    counted: int | Variable = tools.scalar(tools.from_end(position, length(items)))
    return counted


def at(items: Items | Variable, position: Variable) -> Variable:
    if isinstance(items, Items) and tools.known(position) is not None:
        return items.tensors[tools.scalar(position)]  # type: ignore[no-any-return]
    return catalogue.lists.read_list(as_variable(items), _index_from_front(position, items))


def insert(items: Items | Variable, x: Variable, position: Variable | None) -> Items | Variable:
    lists, count = catalogue.lists, length(items)
    index = tools.scalar(count) if position is None else _index_from_front(position, items)
    if isinstance(items, Items) and isinstance(index, int):
        one_axis(max(index, -index - len(items.tensors) - 1), len(items.tensors) + 1)
        return Items((*items.tensors[:index], x, *items.tensors[index:]), x.dtype)
    before = as_variable(items)
    written = lists.write_list(before, x, index)
    if position is None:
        return written

    def shifted(trip: Variable, carried: Sequence[Variable]) -> list[Variable]:
        source = trip + index
        return [lists.write_list(carried[0], lists.read_list(before, source), source + 1)]

    return counted_loop(count - index, [written], shifted)[0]


def erase(items: Items | Variable, position: Variable | None) -> Items | Variable:
    index = -1 if position is None else tools.scalar(position)
    if isinstance(items, Items) and isinstance(index, int):
        index = one_axis(index, len(items.tensors))
        return Items(items.tensors[:index] + items.tensors[index + 1 :], items.dtype)
    return catalogue.lists.delete_list(as_variable(items), index)


def split_up(x: Variable, split: Variable | None, axis: int, keepdims: bool) -> Items | Variable:
    base, whole = catalogue.base, catalogue.base.size_at(x, axis)
    if split is None and not keepdims:
        if tools.known(whole) is None:
            return catalogue.lists.unstack_list(x, axis=axis)
        return Items(tuple(base.unstack(x, axis=axis)), x.dtype)
    sizes = tools.tensor(1 if split is None else split, np.int64)
    if tools.rank_of(sizes) == 0:
        starts = tools.built(
            catalogue.ops.Range(0, tools.scalar(whole), tools.scalar(sizes), dtype=np.int64)
        )
        sizes = catalogue.math.minimum(whole - starts, sizes)
    if sizes.spec.size is not None:
        return Items(tuple(base.split_v(x, tools.option(sizes), axis)), x.dtype)
    ends = base.cumsum(sizes, 0)

    def piece(trip: Variable, carried: Sequence[Variable]) -> list[Variable]:
        end = base.gather(ends, trip)
        positions = base.range(end - base.gather(sizes, trip), end)
        return [catalogue.lists.write_list(carried[0], base.gather(x, positions, axis), trip)]

    return counted_loop(base.size(sizes), [as_variable(empty(x.dtype))], piece)[0]


def concatenate(items: Items | Variable, axis: int, new_axis: bool) -> Variable:
    base, lists = catalogue.base, catalogue.lists
    if isinstance(items, Items):
        return (
            base.stack(items.tensors, axis=axis) if new_axis else base.concat(items.tensors, axis)
        )
    if new_axis:
        return tools.moved_axis(lists.stack_list(items), 0, axis)

    def longer(trip: Variable, carried: Sequence[Variable]) -> list[Variable]:
        return [base.concat([carried[0], lists.read_list(items, trip + 1)], axis)]

    return counted_loop(length(items) - 1, [lists.read_list(items, 0)], longer)[0]
