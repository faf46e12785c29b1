"""Subscripts, gathers and their kin, in the few ways in which Java takes them."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.op import Op
from ....core.stock import stock
from ....core.variable import Variable
from ...importing import tools
from .common import again, as_numbers, may_be_vector, plain

_LARGEST = 2**31 - 1
"""Java reads a bound as an int32."""


def _key(op: Op) -> list[Any]:
    """The subscript that a strided slice stands for, with no ellipsis."""
    arguments = op.arguments
    begin, end = plain(arguments["begin"]), plain(arguments["end"])
    key: list[Any] = []
    for at, step in enumerate(plain(arguments["strides"]) or [1] * len(begin)):
        kinds = ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
        flags = {kind for kind in kinds if arguments[f"{kind}_mask"] >> at & 1}
        if flags & {"ellipsis", "new_axis"}:
            key.append(... if "ellipsis" in flags else None)
        elif "shrink_axis" in flags:
            key.append(begin[at])
        else:
            start = None if "begin" in flags else begin[at]
            key.append(slice(start, None if "end" in flags else end[at], step))
    if arguments["x"].ndim is None and ... not in key:
        return key
    at = key.index(...) if ... in key else len(key)
    indexed = sum(item is not None and item is not ... for item in key)
    key[at : at + 1] = [slice(None, None, 1)] * (tools.rank_of(arguments["x"]) - indexed)
    return key


def _forwards(part: slice, size: int | None) -> slice:
    """With a positive step, for an axis that is reversed if the step was negative."""
    bounds = [part.start, part.stop]
    if part.step < 0:
        bounds = [None if bound is None else -1 - bound for bound in bounds]
    if size is not None:
        bounds = list(slice(*bounds).indices(size)[:2])
    start, stop = (None if x is None else min(max(x, -_LARGEST), _LARGEST) for x in bounds)
    return slice(start or None, None if stop in (size, _LARGEST) else stop, abs(part.step))


def _between_tensors(op: Op, is_trained: bool) -> Any:
    """A strided slice whose bounds only a run can tell. Java does not clamp them."""
    arguments = op.arguments
    x, strides = arguments["x"], plain(arguments["strides"])
    if arguments["ellipsis_mask"] or arguments["new_axis_mask"] or min(strides or [1]) < 0:
        tools.refuse("only a run can tell its bounds")
    if is_trained and x.ndim != 1 and may_be_vector(x):
        tools.refuse("only a run can tell its bounds, and whether it slices a vector")
    begin, end = (tools.vector([arguments[name]]) for name in ("begin", "end"))
    sizes = stock.base.shape_of(x)[: tools.constant(tools.sizes_of(begin)[0])]
    begin, end = (stock.math.minimum(stock.math.maximum(at, -sizes), sizes) for at in (begin, end))
    return again(op, begin=begin, end=end, strides=strides or stock.base.ones_like(begin))


def _sliced(x: Variable, parts: Sequence[slice], is_trained: bool) -> Variable:
    """Java's gradient slices the first axis of any tensor that has only one long axis."""
    if is_trained and x.ndim != 1 and may_be_vector(x):
        twice = _sliced(stock.base.stack([x, x]), [slice(None, None, 1), *parts], False)
        return stock.math.reduce_mean(twice, 0)
    sliced = x[tuple(parts)]
    if all((part.start or 0) >= -1 for part in parts):
        return sliced
    assert sliced.op is not None  # it counts back along a free axis, perhaps past the start
    return tools.tensor(_between_tensors(sliced.op, False))


def strided_slice(op: Op, is_trained: bool) -> Any:
    """Java ignores an ellipsis, and may crash on a negative step or beside a new axis."""
    arguments = op.arguments
    x, bounds = arguments["x"], (arguments["begin"], arguments["end"])
    if any(isinstance(bound, Variable) and tools.known(bound) is None for bound in bounds):
        return _between_tensors(op, is_trained)
    key = _key(op)
    items = [item for item in key if item is not None]
    parts = [
        item if isinstance(item, slice) else slice(item, item + 1 or None, 1) for item in items
    ]
    if backwards := [axis for axis, part in enumerate(parts) if part.step < 0]:
        x = stock.base.reverse(x, backwards)
    parts = [
        _forwards(part, size)
        for part, size in zip(parts, x.shape or [None] * len(parts), strict=True)
    ]
    if any(part != slice(None, None, 1) for part in parts):
        x = _sliced(x, parts, is_trained)
    if dropped := [axis for axis, item in enumerate(items) if not isinstance(item, slice)]:
        x = stock.base.squeeze(x, dropped)
    remaining = [item for item in key if item is None or isinstance(item, slice)]
    for axis in (axis for axis, item in enumerate(remaining) if item is None):
        x = stock.base.expand_dims(x, axis)
    return x


def along(x: Variable, axis: int, key: object) -> Variable:
    return x[(*[slice(None)] * tools.from_front(axis, x), key)]


def shaped(x: Variable, sizes: Sequence[object]) -> Variable:
    """A size may be a Variable. One such is left for the run to find."""
    if sum(isinstance(size, Variable) for size in sizes) == 1 and -1 not in _numbers(sizes):
        sizes = [-1 if isinstance(size, Variable) else size for size in sizes]
    return stock.base.reshape(x, tools.option(list(sizes)))


def _numbers(sizes: Sequence[object]) -> list[object]:
    return [size for size in sizes if not isinstance(size, Variable)]


def _with_axes_of(flat: Variable, x: Variable, indices: Variable, axis: int) -> Variable:
    sizes = tools.sizes_of(x)
    return shaped(flat, [*sizes[:axis], *tools.sizes_of(indices), *sizes[axis + 1 :]])


def gather(x: Variable, indices: Variable, axis: Any) -> Variable:
    """Java takes numbers, and a vector of indices."""
    x, axis = as_numbers(x), tools.from_front(plain(axis), x)
    if indices.ndim == 1:
        return stock.base.gather(x, indices, axis)
    flat = stock.base.gather(x, stock.base.reshape(indices, (-1,)), axis)
    return _with_axes_of(flat, x, indices, axis)


def counted(size: object) -> Variable:
    """The positions along an axis, whose size may be a Variable."""
    return tools.built(stock.ops.Range(0, size, dtype=np.int64))  # type: ignore[no-any-return]


def gather_by_product(x: Variable, indices: Variable, axis: Any) -> Variable:
    """Java's gradient of gather fails, or counts a repeated index once."""
    axis = tools.from_front(plain(axis), x)
    if indices.shape == () and indices.kind == "constant":
        return along(x, axis, tools.known(indices))
    positions = counted(tools.sizes_of(x)[axis])
    picks = stock.math.equals(stock.base.reshape(indices, (-1, 1)), positions)
    sizes = tools.sizes_of(x)
    if axis == 0:
        rows = shaped(x, [sizes[0], tools.product(sizes[1:])])
    else:
        rows = shaped(
            x, [tools.product(sizes[:axis]), sizes[axis], tools.product(sizes[axis + 1 :])]
        )
    return _with_axes_of(tools.tensor(picks, x.dtype) @ rows, x, indices, axis)


def flat_indices(x: Variable, indices: Variable) -> tuple[Variable, Variable]:
    """x with the axes that the last one of the indices picks from as one, and indices into it."""
    sizes, depth = tools.sizes_of(x), tools.sizes_of(indices)[-1]
    if isinstance(depth, Variable):
        tools.refuse("only a run can tell how many axes it indexes")
    flat = sum(indices[..., at] * tools.product(sizes[at + 1 : depth]) for at in range(depth))
    return shaped(x, [tools.product(sizes[:depth]), *sizes[depth:]]), tools.tensor(flat)


def gather_nd(x: Variable, indices: Variable) -> Variable:
    return stock.base.gather(*flat_indices(x, indices))


def above_diagonal(x: Variable) -> Variable:
    """For each place in a matrix of x, by how many columns it lies right of the diagonal."""
    *_, rows, columns = tools.sizes_of(x)
    return counted(columns) - counted(rows)[:, None]


def split_v(x: Variable, sizes: Any, axis: Any) -> list[Variable]:
    sizes = list(plain(sizes))
    free = sizes.index(-1) if -1 in sizes else len(sizes)
    from_front = [0, *itertools.accumulate(sizes[:free])]
    from_end = [-sum(sizes[at:]) or None for at in range(free + 1, len(sizes) + 1)]
    bounds = itertools.pairwise([*from_front, *from_end])
    return [along(x, plain(axis), slice(start, stop)) for start, stop in bounds]


def roll(x: Variable, shift: Any, axis: Any) -> Variable:
    shifts, axes = np.ravel(plain(shift)).tolist(), plain(axis)
    if not axes:
        return stock.base.reshape_as(roll(stock.base.reshape(x, (-1,)), sum(shifts), [0]), x)
    for places, one in np.broadcast(shifts, axes):
        size = tools.sizes_of(x)[one]
        x = stock.base.gather(x, (counted(size) - int(places)) % size, int(one))
    return x


def mirrored(x: Variable, paddings: Any, mode: str) -> Variable:
    edge = int(mode == "reflect")
    for axis, (before, after) in enumerate(np.reshape(plain(paddings), (-1, 2)).tolist()):
        head = [along(x, axis, slice(edge, edge + before))] if before else []
        tail = [along(x, axis, slice(-edge - after, -edge or None))] if after else []
        head, tail = ([stock.base.reverse(part, axis) for part in end] for end in (head, tail))
        x = stock.base.concat([*head, x, *tail], axis) if head or tail else x
    return x


def repeated(x: Variable, repeats: Any, axis: int) -> Variable:
    axis, counts = tools.from_front(axis, x), np.ravel(plain(repeats))
    if counts.size > 1:
        return stock.base.gather(x, np.repeat(np.arange(counts.size), counts), axis)
    sizes, count = tools.sizes_of(x), int(counts[0])
    copies = stock.base.stack([x] * count, axis=axis + 1)
    return shaped(copies, [*sizes[:axis], sizes[axis] * count, *sizes[axis + 1 :]])


def permuted(x: Variable, axes: Any) -> Variable | None:
    if isinstance(axes, Variable) and tools.known(axes) is None:
        return stock.base.permute(x, axes % tools.rank_of(x))
    listed = plain(axes) or range(tools.rank_of(x))[::-1]
    order = [axis % len(listed) for axis in listed]
    return x if order == sorted(order) else stock.base.permute(x, order)


def cumsum(x: Variable, axis: Any, exclusive: bool, reverse: bool) -> Variable:
    """Java's gradient is that of the plain sum."""
    if np.size(plain(axis) or ()) != 1:
        tools.refuse("it sums along several axes")
    (axis,) = np.ravel(plain(axis)).tolist()
    positions = counted(tools.sizes_of(x)[axis])
    ahead = (positions[:, None] - positions) * (1 if reverse else -1)
    weights = tools.tensor(ahead >= int(exclusive), x.dtype)
    order = list(range(tools.rank_of(x)))
    order[axis], order[-1] = order[-1], order[axis]
    return stock.base.permute(stock.base.permute(x, order) @ weights, order)
