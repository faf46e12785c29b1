"""Splits and rolls, in the few calls that Java gets right."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools
from .calls import integers
from .slicing import slice_along


def split_v(x: Variable, sizes: Any, axis: Any) -> list[Variable]:
    """After a size of -1, the cuts count from the end."""
    sizes = integers(sizes)
    free = sizes.index(-1) if -1 in sizes else len(sizes)
    from_front = [0, *itertools.accumulate(sizes[:free])]
    from_end = [-sum(sizes[at:]) or None for at in range(free + 1, len(sizes) + 1)]
    bounds = itertools.pairwise([*from_front, *from_end])
    return [slice_along(x, tools.constant(axis), start, stop) for start, stop in bounds]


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
