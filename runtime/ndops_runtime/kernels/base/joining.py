"""Ops that join tensors, and ops that take one apart."""

from __future__ import annotations

import functools
import itertools
from typing import TYPE_CHECKING, Any

import numpy as np

from ...ops.catalogue import catalogue
from ...signature.binding import is_variable
from ...signature.slots import Slots
from ...values.specs import (
    Shape,
    Size,
    TensorSpec,
    one_axis,
    output_count,
    same_shape,
    same_size,
    spec_of,
    total,
    with_rank,
)
from ...values.types import Array
from ..arguments.sizes import Sizes, known_sizes, with_free_sizes
from ..gradient_tools.copied_elements import positions_of, routed_back, split_like

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients


def _first_of(xs: list[TensorSpec]) -> TensorSpec:
    if not xs:
        raise ValueError("xs must hold at least one tensor")
    return xs[0]


def _with_size(shape: Shape, axis: int, size: Size) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def concat(xs: list[Array], axis: int) -> Array:
    return np.concatenate([x if x.ndim else x.reshape(1) for x in xs], axis)


def concat_specs(xs: list[TensorSpec], axis: int | TensorSpec) -> TensorSpec:
    dtype = _first_of(xs).dtype
    shapes = [x.shape or (1,) for x in xs if x.shape is not None]
    if not shapes:
        return TensorSpec(None, dtype)
    rank = len(shapes[0])
    if isinstance(axis, TensorSpec):
        return TensorSpec((None,) * rank, dtype)
    axis = one_axis(axis, rank)
    rest: Shape = (None,) * rank
    for shape in shapes:
        others = _with_size(with_rank(shape, rank, "each of xs"), axis, None)
        rest = same_shape(others, rest, f"apart from axis {axis}, each of xs") or rest
    length = total([shape[axis] for shape in shapes]) if len(shapes) == len(xs) else None
    return TensorSpec(_with_size(rest, axis, length), dtype)


def _part_size(size: Size, parts: int) -> Size:
    if parts < 1 or (size or 0) % parts:
        raise ValueError(f"cannot cut an axis of size {size} into {parts} equal parts")
    return None if size is None else size // parts


def split(x: Array, parts: int, axis: int) -> list[Array]:
    _part_size(x.shape[one_axis(axis, x.ndim)], parts)
    return np.split(x, parts, axis)


def split_specs(x: TensorSpec, parts: int, axis: int | TensorSpec) -> list[TensorSpec]:
    _part_size(None, parts)
    shape = x.shape
    if shape is not None and isinstance(axis, TensorSpec):
        shape = (None,) * len(shape)
    elif shape is not None and isinstance(axis, int):
        axis = one_axis(axis, len(shape))
        shape = _with_size(shape, axis, _part_size(shape[axis], parts))
    return [TensorSpec(shape, x.dtype)] * output_count(parts)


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
    if shape is not None:
        axis = one_axis(axis, len(shape) + 1)
        shape = (*shape[:axis], len(xs), *shape[axis:])
    return TensorSpec(shape, xs[0].dtype)


def unstack(x: Array, axis: int) -> list[Array]:
    slices = np.moveaxis(x, one_axis(axis, x.ndim), 0)
    return [slices[at, ...] for at in range(len(slices))]


def unstack_specs(x: TensorSpec, axis: int) -> list[TensorSpec]:
    count = None if x.shape is None else x.shape[axis := one_axis(axis, len(x.shape))]
    if x.shape is None or count is None:
        raise ValueError(
            f"the size of axis {axis} must be known, since it is the number of outputs"
        )
    return [TensorSpec(x.shape[:axis] + x.shape[axis + 1 :], x.dtype)] * output_count(count)


def _part_sizes(whole: Size, sizes: tuple[int, ...], drop_rest: bool) -> Shape:
    if min(sizes, default=0) < -1 or sizes.count(-1) > 1:
        raise ValueError(f"sizes {sizes} may have one -1, and no other negative size")
    rest = None if whole is None else whole - sum(size for size in sizes if size > 0)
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
    count = sizes.size if isinstance(sizes, TensorSpec) else len(sizes)
    if count is None:
        raise ValueError("the length of sizes must be known, since it is the number of outputs")
    if x.shape is None or isinstance(axis, TensorSpec):
        return [TensorSpec(with_free_sizes(x.shape), x.dtype)] * output_count(count)
    axis = one_axis(axis, len(x.shape))
    if isinstance(sizes, TensorSpec):
        parts = tuple(None if size == -1 else size for size in known_sizes(sizes) or ())
    else:
        parts = _part_sizes(x.shape[axis], sizes, drop_rest)
    return [TensorSpec(_with_size(x.shape, axis, size), x.dtype) for size in parts]


def split_v_from_nd4j() -> dict[str, bool]:
    return {"drop_rest": True}


def split_v_encode(x: Any, sizes: Any, axis: Any) -> Slots:
    return Slots([x, sizes, axis]) if is_variable(axis) else Slots([x, sizes], [axis])


def split_v_gradient(grad: list[Variable], x: Variable, axis: Any) -> Gradients:
    base = catalogue.base
    joined = base.concat(grad, axis)
    if joined.shape == x.shape and x.shape is not None and None not in x.shape:
        return {"x": joined}
    # The parts may stop short of the end of x.
    size = base.shape_of(joined)
    return {
        "x": catalogue.grad.slice_bp(x, grad_output=joined, begin=base.zeros_like(size), size=size)
    }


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


def dynamic_stitch_gradient(
    grad: Variable, indices: list[Variable], xs: list[Variable]
) -> Gradients:
    flat = catalogue.base.flatten(xs)
    sources = catalogue.base.dynamic_stitch(indices, split_like(positions_of(flat), xs))
    return {"xs": split_like(routed_back(grad, flat, sources), xs)}
