"""Gathering with batch axes, writing to a slice, segments, and ragged rows."""

from __future__ import annotations

from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ...conversion import tools


def gathered(x: Variable, indices: Variable, axis: Variable | int, batch_dims: int) -> Variable:
    """With batch axes, each of their positions has indices of its own."""
    base = catalogue.base
    if not batch_dims:
        return base.gather(x, indices, tools.scalar(axis))
    at = tools.from_front(tools.constant(axis), x)
    batch = batch_dims if batch_dims > 0 else batch_dims + tools.rank_of(indices)
    if not 0 <= batch <= at:
        tools.refuse(f"batch_dims={batch_dims} does not fit axis {at}")
    sizes, picks = tools.sizes_of(x), tools.rank_of(indices) - batch
    between, behind = [*range(batch, at)], [*range(at + 1, len(sizes))]
    # The batch axes and the gathered one become one axis, in which each batch has its own run.
    order = [*range(batch), at, *between, *behind]
    count = tools.product(sizes[:batch])
    rows = base.reshape(
        base.permute(x, order),
        tools.option([count * sizes[at], *(sizes[other] for other in order[batch + 1 :])]),
    )
    numbers = tools.built(catalogue.ops.Range(0, tools.scalar(count), dtype="int64"))
    starts = base.reshape(numbers * sizes[at], tools.option([*sizes[:batch], *[1] * picks]))
    # An index beyond its own run must fail, and so is sent beyond them all.
    is_valid = (indices >= 0) & (indices < sizes[at])
    places = base.select(is_valid, starts + indices, count * sizes[at])
    picked, ends = base.gather(rows, places), [batch, batch + picks, at + picks]
    axes = [*range(len(sizes) - 1 + picks)]
    restored = axes[: ends[0]] + axes[ends[1] : ends[2]] + axes[ends[0] : ends[1]] + axes[ends[2] :]
    return base.permute(picked, restored)


def overwritten(
    x: Variable, begin: Variable, end: Variable, strides: Variable, value: Variable, **masks: int
) -> Variable:
    """`x`, with `value` in a strided slice."""
    base = catalogue.base
    numbers = base.reshape_as(base.range(base.size(x)), x)
    places = base.strided_slice(numbers, *map(tools.option, (begin, end, strides)), **masks)
    updates = base.broadcast_to(value, tools.option(base.shape_of(places)))
    return base.reshape_as(base.scatter_upd(base.reshape(x, (-1,)), places, updates), x)


def segments(x: Variable, ids: Variable, count: Variable) -> tuple[Variable, Variable, Variable]:
    """Flatten the ids, and add a first segment that collects the rows with negative ids."""
    base = catalogue.base
    if ids.ndim != 1:
        inner = base.slice(base.shape_of(x), tools.option([base.rank(ids)]), (-1,))
        x = base.reshape(x, tools.option(tools.vector([base.size(ids), inner])))
        ids = base.reshape(ids, (-1,))
    return x, catalogue.math.maximum(tools.tensor(ids, "int64"), -1) + 1, tools.scalar(count + 1)


def padded_rows(
    shape: Variable,
    values: Variable,
    default: Variable,
    partitions: list[Variable],
    row_partition_types: list[str],
) -> Variable:
    """A ragged tensor as a dense one. Rows are cut or filled to the sizes that `shape` states."""
    base, math = catalogue.base, catalogue.math
    first, *kinds = row_partition_types
    counted, *levels = (tools.tensor(partition, "int64") for partition in partitions)
    if first != "FIRST_DIM_SIZE":
        kinds, levels, counted = row_partition_types, [counted, *levels], base.size(counted) - 1
    sizes, places = [counted], [base.range(counted)]
    for kind, level in zip(kinds, levels, strict=True):
        if kind not in ("ROW_SPLITS", "VALUE_ROWIDS"):
            tools.refuse(f"a partition by {kind} is not supported")
        lengths = level[1:] - level[:-1]
        if kind == "VALUE_ROWIDS":
            lengths = base.unsorted_segment_sum(base.ones_like(level), level, base.size(places[0]))
        sizes.append(math.reduce_max(tools.vector([lengths, 0])))
        members = base.argwhere(base.range(sizes[-1]) < lengths[:, None])
        places = [*(base.gather(outer, members[:, 0]) for outer in places), members[:, 1]]
    own = tools.vector([*sizes, base.shape_of(values)[1:]])
    stated = base.select(shape < 0, own, tools.tensor(shape, "int64"))
    room = math.maximum(own, stated)
    dense = base.scatter_nd_update(
        base.broadcast_to(default, tools.option(room)), base.stack(places, axis=1), values
    )
    return base.slice(dense, tools.option(base.zeros_like(own)), tools.option(stated))
