"""Gathers, splits, rolls and other indexing, rewritten into the few calls that Java gets right."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools
from .calls import plain
from .elementwise import as_numbers, finite


def along(x: Variable, axis: int, key: object) -> Variable:
    return x[(*[slice(None)] * tools.from_front(axis, x), key)]


def shaped(x: Variable, sizes: Sequence[object]) -> Variable:
    """Reshape `x`. A size may be a Variable, and if only one is, it is written as -1."""
    if sum(isinstance(size, Variable) for size in sizes) == 1 and -1 not in _numbers(sizes):
        sizes = [-1 if isinstance(size, Variable) else size for size in sizes]
    return catalogue.base.reshape(x, tools.option(list(sizes)))


def _numbers(sizes: Sequence[object]) -> list[object]:
    return [size for size in sizes if not isinstance(size, Variable)]


def _with_axes_of(flat: Variable, x: Variable, indices: Variable, axis: int) -> Variable:
    sizes = tools.sizes_of(x)
    return shaped(flat, [*sizes[:axis], *tools.sizes_of(indices), *sizes[axis + 1 :]])


def gather(x: Variable, indices: Variable, axis: Any) -> Variable:
    """Java's gather takes no booleans, and only a vector of indices."""
    x, axis = as_numbers(x), tools.from_front(plain(axis), x)
    if indices.ndim == 1:
        return catalogue.base.gather(x, indices, axis)
    flat = catalogue.base.gather(x, catalogue.base.reshape(indices, (-1,)), axis)
    return _with_axes_of(flat, x, indices, axis)


def gather_by_product(x: Variable, indices: Variable, axis: Any) -> Variable:
    """Multiply by a one-hot matrix, since Java's gradient of gather fails or drops repeats."""
    axis = tools.from_front(plain(axis), x)
    if indices.shape == () and indices.kind == "constant":
        return along(x, axis, tools.known(indices))
    if x.op is not None:  # an infinity that is not picked, as of a mask, would give NaN
        x = finite(x)
    positions = tools.steps(tools.sizes_of(x)[axis])
    picks = catalogue.math.equals(catalogue.base.reshape(indices, (-1, 1)), positions)
    sizes = tools.sizes_of(x)
    if axis == 0:
        rows = shaped(x, [sizes[0], tools.product(sizes[1:])])
    else:
        rows = shaped(
            x, [tools.product(sizes[:axis]), sizes[axis], tools.product(sizes[axis + 1 :])]
        )
    return _with_axes_of(tools.tensor(picks, x.dtype) @ rows, x, indices, axis)


def flat_indices(x: Variable, indices: Variable) -> tuple[Variable, Variable]:
    """Merge the axes that the coordinates address into one, and return indices into that axis."""
    sizes, depth = tools.sizes_of(x), tools.sizes_of(indices)[-1]
    if isinstance(depth, Variable):
        tools.refuse("only a run can tell how many axes it indexes")
    flat = sum(indices[..., at] * tools.product(sizes[at + 1 : depth]) for at in range(depth))
    return shaped(x, [tools.product(sizes[:depth]), *sizes[depth:]]), tools.tensor(flat)


def above_diagonal(x: Variable) -> Variable:
    """For each place in a matrix of x, by how many columns it lies right of the diagonal."""
    *_, rows, columns = tools.sizes_of(x)
    return tools.steps(columns) - tools.steps(rows)[:, None]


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
        return catalogue.base.reshape_as(
            roll(catalogue.base.reshape(x, (-1,)), sum(shifts), [0]), x
        )
    for places, one in np.broadcast(shifts, axes):
        size = tools.sizes_of(x)[one]
        x = catalogue.base.gather(x, (tools.steps(size) - int(places)) % size, int(one))
    return x


def mirrored(x: Variable, paddings: Any, mode: str) -> Variable:
    edge = int(mode == "reflect")
    for axis, (before, after) in enumerate(np.reshape(plain(paddings), (-1, 2)).tolist()):
        head = [along(x, axis, slice(edge, edge + before))] if before else []
        tail = [along(x, axis, slice(-edge - after, -edge or None))] if after else []
        head, tail = ([catalogue.base.reverse(part, axis) for part in end] for end in (head, tail))
        x = catalogue.base.concat([*head, x, *tail], axis) if head or tail else x
    return x


def repeated(x: Variable, repeats: Any, axis: int) -> Variable:
    axis, counts = tools.from_front(axis, x), np.ravel(plain(repeats))
    if counts.size > 1:
        return catalogue.base.gather(x, np.repeat(np.arange(counts.size), counts), axis)
    sizes, count = tools.sizes_of(x), int(counts[0])
    copies = catalogue.base.stack([x] * count, axis=axis + 1)
    return shaped(copies, [*sizes[:axis], sizes[axis] * count, *sizes[axis + 1 :]])


def permuted(x: Variable, axes: Any) -> Variable | None:
    if isinstance(axes, Variable) and tools.known(axes) is None:
        return catalogue.base.permute(x, axes % tools.rank_of(x))
    listed = plain(axes) or range(tools.rank_of(x))[::-1]
    order = [axis % len(listed) for axis in listed]
    return x if order == sorted(order) else catalogue.base.permute(x, order)


def cumsum(x: Variable, axis: Any, exclusive: bool, reverse: bool) -> Variable:
    """Multiply by a triangular matrix, since Java's gradient ignores `exclusive` and `reverse`."""
    if np.size(plain(axis) or ()) != 1:
        tools.refuse("it sums along several axes")
    (axis,) = np.ravel(plain(axis)).tolist()
    positions = tools.steps(tools.sizes_of(x)[axis])
    ahead = (positions[:, None] - positions) * (1 if reverse else -1)
    weights = tools.tensor(ahead >= int(exclusive), x.dtype)
    order = list(range(tools.rank_of(x)))
    order[axis], order[-1] = order[-1], order[axis]
    return catalogue.base.permute(catalogue.base.permute(x, order) @ weights, order)
