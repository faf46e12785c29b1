"""Reshapes, splits, rolls and other indexing, in the few calls that Java gets right."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from .....formulas.weak_values import without_weak_mark
from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools
from .calls import integers


def index_along(x: Variable, axis: int, key: object) -> Variable:
    return x[(*[slice(None)] * tools.from_front(axis, x), key)]


def reshape_to(x: Variable, sizes: list[Any]) -> Variable:
    """Reshape `x`. A size may be a Variable, and if only one is, it is written as -1."""
    numbers = [size for size in sizes if not isinstance(size, Variable)]
    if len(numbers) == len(sizes) - 1 and -1 not in numbers:
        sizes = [-1 if isinstance(size, Variable) else size for size in sizes]
    return catalogue.base.reshape(x, tools.option(without_weak_mark(sizes)))


def shape_with_rank(x: Variable, rank: int) -> Variable:
    """The shape of `x` as a tensor, with as many leading ones as make it that long."""
    return tools.vector([*[1] * (rank - tools.rank_of(x)), *tools.sizes_of(x)])


def flat_indices(x: Variable, indices: Variable) -> tuple[Variable, Variable]:
    """Merge the axes that the coordinates address into one, and return indices into that axis."""
    sizes, depth = tools.sizes_of(x), tools.sizes_of(indices)[-1]
    if isinstance(depth, Variable):
        tools.refuse("only a run can tell how many axes it indexes")
    flat = sum(indices[..., at] * tools.product(sizes[at + 1 : depth]) for at in range(depth))
    return reshape_to(x, [tools.product(sizes[:depth]), *sizes[depth:]]), tools.tensor(flat)


def split_v(x: Variable, sizes: Any, axis: Any) -> list[Variable]:
    sizes = integers(sizes)
    free = sizes.index(-1) if -1 in sizes else len(sizes)
    from_front = [0, *itertools.accumulate(sizes[:free])]
    from_end = [-sum(sizes[at:]) or None for at in range(free + 1, len(sizes) + 1)]
    bounds = itertools.pairwise([*from_front, *from_end])
    return [index_along(x, tools.constant(axis), slice(start, stop)) for start, stop in bounds]


def roll(x: Variable, shift: Any, axis: Any) -> Variable:
    shifts, axes = integers(shift), integers(axis)
    if not axes:
        return catalogue.base.reshape_as(
            roll(catalogue.base.reshape(x, (-1,)), sum(shifts), [0]), x
        )
    for places, one in np.broadcast(shifts, axes):
        size = tools.sizes_of(x)[one]
        x = catalogue.base.gather(x, (tools.steps(size) - int(places)) % size, int(one))
    return x


def mirror_pad(x: Variable, paddings: Any, mode: str) -> Variable:
    edge = int(mode == "reflect")
    for axis, (before, after) in enumerate(np.reshape(tools.constant(paddings), (-1, 2)).tolist()):
        head = [index_along(x, axis, slice(edge, edge + before))] if before else []
        tail = [index_along(x, axis, slice(-edge - after, -edge or None))] if after else []
        head, tail = ([catalogue.base.reverse(part, axis) for part in end] for end in (head, tail))
        x = catalogue.base.concat([*head, x, *tail], axis) if head or tail else x
    return x
