"""Ops that join tensors, and ops that take one apart."""

from __future__ import annotations

import functools
import itertools
from typing import Any

import numpy as np

from ...signature.binding import is_variable
from ...signature.slots import Slots
from ...values.specs import (
    Shape,
    Size,
    TensorSpec,
    known_sizes,
    one_axis,
    output_count,
    same_shape,
    same_size,
    spec_of,
    total,
)
from ...values.types import Array
from ..arguments.axis_specs import size_along, with_axis_inserted, with_axis_replaced
from ..arguments.sizes import Sizes


def _first_of(xs: list[TensorSpec]) -> TensorSpec:
    if not xs:
        raise ValueError("xs must hold at least one tensor")
    return xs[0]


def concat(xs: list[Array], axis: int) -> Array:
    return np.concatenate([x if x.ndim else x.reshape(1) for x in xs], axis)


def concat_specs(xs: list[TensorSpec], axis: int | TensorSpec) -> TensorSpec:
    dtype = _first_of(xs).dtype
    parts = [TensorSpec((1,), dtype) if x.shape == () else x for x in xs]
    ranks = sorted({len(part.shape) for part in parts if part.shape is not None})
    if len(ranks) > 1:
        raise ValueError(f"xs must all have one number of axes, not {ranks[0]} and {ranks[1]}")
    rest = None
    for part in parts:
        others = with_axis_replaced(part, axis, (None,)).shape
        rest = same_shape(others, rest, f"apart from axis {axis}, each of xs")
    length = total([size_along(part, axis) for part in parts])
    return with_axis_replaced(TensorSpec(rest, dtype), axis, (length,))


def _part_size(size: Size, parts: int) -> Size:
    if parts < 1 or (size or 0) % parts:
        raise ValueError(f"cannot cut an axis of size {size} into {parts} equal parts")
    return None if size is None else size // parts


def split(x: Array, parts: int, axis: int) -> list[Array]:
    _part_size(x.shape[one_axis(axis, x.ndim)], parts)
    return np.split(x, parts, axis)


def split_specs(x: TensorSpec, parts: int, axis: int | TensorSpec) -> list[TensorSpec]:
    size = _part_size(size_along(x, axis), parts)
    return [with_axis_replaced(x, axis, (size,))] * output_count(parts)


def split_decode(slots: Slots) -> dict[str, Any]:
    """If there are two inputs, ND4J reads the axis from the first that has one element."""
    x, axis = slots.get("inputs", 0), slots.get("inputs", 1)
    if axis is not None and _is_single(x) and not (_is_single(axis) and np.ndim(axis) < np.ndim(x)):
        x, axis = axis, x
    given = slots.get("i_args", 1)
    return {"x": x, "parts": slots.get("i_args", 0), "axis": axis if given is None else given}


def _is_single(tensor: Any) -> bool:
    shape = np.shape(tensor)
    return shape is not None and all(size == 1 for size in shape)


def stack(xs: list[Array], axis: int) -> Array:
    return np.stack(xs, axis)


def stack_specs(xs: list[TensorSpec], axis: int) -> TensorSpec:
    shape = functools.reduce(
        lambda known, x: same_shape(x.shape, known, "each of xs"), xs, _first_of(xs).shape
    )
    return with_axis_inserted(TensorSpec(shape, xs[0].dtype), axis, len(xs))


def unstack(x: Array, axis: int) -> list[Array]:
    slices = np.moveaxis(x, one_axis(axis, x.ndim), 0)
    return [slices[at, ...] for at in range(len(slices))]


def unstack_specs(x: TensorSpec, axis: int) -> list[TensorSpec]:
    count = size_along(x, axis)
    if count is None:
        raise ValueError(
            f"the size of axis {axis} must be known, since it is the number of outputs"
        )
    return [with_axis_replaced(x, axis, ())] * output_count(count)


def _part_sizes(whole: Size, sizes: Shape, drop_rest: bool) -> Shape:
    if any(size is not None and size < -1 for size in sizes) or sizes.count(-1) > 1:
        raise ValueError(f"sizes {sizes} may have one -1, and no other negative size")
    used = total([size for size in sizes if size != -1])
    rest = None if whole is None or used is None else whole - used
    if rest is not None and rest < 0:
        raise ValueError(f"sizes {sizes} add up to more than the axis's {whole}")
    if rest and not drop_rest and -1 not in sizes:
        raise ValueError(
            f"sizes {sizes} add up to less than the axis's {whole}; "
            "make one of them -1, or pass drop_rest=True"
        )
    return tuple(rest if size == -1 else size for size in sizes)


def split_v(x: Array, sizes: tuple[int, ...], axis: int, drop_rest: bool) -> list[Array]:
    resolved = _part_sizes(x.shape[one_axis(axis, x.ndim)], sizes, drop_rest)
    return np.split(x, list(itertools.accumulate(size or 0 for size in resolved)), axis)[:-1]


def split_v_specs(
    x: TensorSpec, sizes: Sizes, axis: int | TensorSpec, drop_rest: bool
) -> list[TensorSpec]:
    listed = known_sizes(sizes)
    if listed is None:
        raise ValueError("the length of sizes must be known, since it is the number of outputs")
    parts = _part_sizes(size_along(x, axis), listed, drop_rest)
    return [with_axis_replaced(x, axis, (size,)) for size in parts]


def split_v_from_nd4j() -> dict[str, bool]:
    return {"drop_rest": True}


def split_v_encode(x: Any, sizes: Any, axis: Any) -> Slots:
    return Slots([x, sizes, axis]) if is_variable(axis) else Slots([x, sizes], [axis])


def _row_shape(x: TensorSpec, leading: TensorSpec, name: str) -> Shape | None:
    """Check that the shape of `x` starts with that of `leading`, and return the rest of it."""
    if x.shape is None or leading.shape is None:
        return None
    same_shape(leading.shape, x.shape[: len(leading.shape)], name)
    return x.shape[len(leading.shape) :]


def dynamic_partition(x: Array, partitions: Array, count: int) -> list[Array]:
    _row_shape(spec_of(x), spec_of(partitions), "partitions")
    return [x[partitions == group] for group in range(output_count(count))]


def dynamic_partition_specs(x: TensorSpec, partitions: TensorSpec, count: int) -> list[TensorSpec]:
    row, known = _row_shape(x, partitions, "partitions"), partitions.value
    sizes = [
        None if known is None else int((known == group).sum())
        for group in range(output_count(count))
    ]
    return [TensorSpec(None if row is None else (size, *row), x.dtype) for size in sizes]


def dynamic_stitch(indices: list[Array], xs: list[Array]) -> Array:
    shape, _ = dynamic_stitch_specs(list(map(spec_of, indices)), list(map(spec_of, xs)))
    result = np.zeros([size or 0 for size in shape or ()], np.result_type(*{x.dtype for x in xs}))
    for rows, x in zip(indices, xs, strict=True):
        result[rows.ravel()] = x.reshape(rows.size, *result.shape[1:])
    return result


def dynamic_stitch_specs(indices: list[TensorSpec], xs: list[TensorSpec]) -> TensorSpec:
    same_size(len(indices), len(xs), "the lengths of indices and xs")
    dtype, row = _first_of(xs).dtype, None
    for rows, x in zip(indices, xs, strict=True):
        row = same_shape(_row_shape(x, rows, "each of indices"), row, "a row of each of xs")
    known = [rows.value for rows in indices if rows.value is not None]
    count = 1 + max((int(rows.max(initial=-1)) for rows in known), default=-1)
    if any((rows < 0).any() for rows in known):
        raise ValueError("indices must not be negative")
    size = count if len(known) == len(indices) else None
    return TensorSpec(None if row is None else (size, *row), dtype)


def dynamic_stitch_decode(slots: Slots) -> dict[str, Any]:
    half = len(slots.inputs) // 2
    return {"indices": list(slots.inputs[:half]), "xs": list(slots.inputs[half:])}
