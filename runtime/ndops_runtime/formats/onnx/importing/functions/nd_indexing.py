"""Ops that address a tensor by coordinates, which lie along the last axis of `indices`."""

from __future__ import annotations

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools


def _addressed_sizes(data: Variable, indices: Variable, first_axis: int) -> Variable:
    count = tools.scalar(catalogue.base.size_at(indices, -1))
    return catalogue.base.slice(catalogue.base.shape_of(data), [first_axis], tools.option([count]))


def gathered(data: Variable, indices: Variable, batch_dims: int) -> Variable:
    base = catalogue.base
    indices = tools.from_end(indices, _addressed_sizes(data, indices, batch_dims))
    if not batch_dims:
        return base.gather_nd(data, indices)
    *outer, _ = tools.sizes_of(indices)
    columns = []
    for axis, size in enumerate(outer[:batch_dims]):
        positions = tools.built(catalogue.ops.Range(0, size, dtype=indices.dtype))
        along_axis = base.reshape(positions, [-1] + [1] * (len(outer) - axis))
        columns.append(base.broadcast_to(along_axis, tools.option([*outer, 1])))
    return base.gather_nd(data, base.concat([*columns, indices], -1))


def scattered(data: Variable, indices: Variable, updates: Variable, reduction: str) -> Variable:
    base, sizes = catalogue.base, _addressed_sizes(data, indices, 0)
    indices = tools.from_end(indices, sizes)
    if reduction == "none":
        return base.scatter_nd_update(data, indices, updates)
    if data.dtype == bool:
        counted = tools.tensor(data, np.int64), indices, tools.tensor(updates, np.int64)
        return tools.tensor(scattered(*counted, reduction), bool)
    if reduction == "add":
        return base.scatter_nd_add(data, indices, updates)
    if reduction == "mean":
        counts = base.scatter_nd_add(base.ones_like(data), indices, base.ones_like(updates))
        sums = base.scatter_nd_add(data, indices, updates)
        return sums / counts if tools.is_float(data) else sums // counts
    # The other reductions take only rows. Picking their numbers also checks each coordinate.
    count = catalogue.math.reduce_prod(sizes)
    numbers = tools.steps(tools.scalar(count))
    positions = base.gather_nd(base.reshape(numbers, tools.option(sizes)), indices)
    others = base.slice(base.shape_of(data), tools.option([base.size(sizes)]), [-1])
    rows = base.reshape(data, tools.option(tools.vector([count, others])))
    scatter = {"mul": base.scatter_mul, "max": base.scatter_max, "min": base.scatter_min}
    return base.reshape_as(scatter[reduction](rows, positions, updates), data)


def cached(
    cache: Variable, update: Variable, starts: Variable | None, axis: int, mode: str
) -> Variable:
    """Each example's update is written along `axis`, from that example's own start."""
    base, axis = catalogue.base, tools.from_front(axis, cache)
    if axis == 0:
        tools.refuse("axis must not be that of the batch")
    examples, steps = (tools.steps(tools.scalar(base.size_at(update, at))) for at in (0, axis))
    positions = (base.zeros_like(examples) if starts is None else starts)[:, None] + steps
    if mode == "circular":
        positions = positions % base.size_at(cache, axis)
    indices = base.stack([examples[:, None] + base.zeros_like(positions), positions], axis=-1)
    cache, update = (tools.moved_axis(x, axis, 1) for x in (cache, update))
    return tools.moved_axis(base.scatter_nd_update(cache, indices, update), 1, axis)
