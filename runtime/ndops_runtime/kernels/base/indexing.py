"""Ops that pick parts of a tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...signature.binding import is_variable
from ...signature.descriptor import Descriptor
from ...signature.slots import Slots
from ...values.specs import (
    TensorSpec,
    one_axis,
    spec_of,
)
from ...values.types import Array
from ..arguments.axis_specs import size_along, with_axis_replaced
from ..arguments.checks import check_indices
from ..arguments.coordinates import as_row_indices, gathered_shape
from ..arguments.sizes import Sizes, window_shape, window_subscript
from ..arguments.subscripts import (
    Entries,
    Masks,
    count_indexed_axes,
    sliced_shape,
    subscript,
)


def gather(x: Array, indices: Array, axis: int) -> Array:
    axis = one_axis(axis, x.ndim)
    check_indices(indices, x.shape[axis])
    return x.take(indices, axis)


def gather_specs(x: TensorSpec, indices: TensorSpec, axis: int | TensorSpec) -> TensorSpec:
    check_indices(indices.value, size_along(x, axis))
    return with_axis_replaced(x, axis, indices.shape)


def gather_decode(slots: Slots) -> dict[str, Any]:
    indices, listed = slots.get("inputs", 1), slots.i_args[1:]
    if indices is None and listed:
        indices = listed[0] if len(listed) == 1 else listed
    axis = slots.inputs[2] if len(slots.inputs) > 2 else slots.get("i_args", 0)
    return {"x": slots.get("inputs", 0), "indices": indices, "axis": axis}


def gather_encode(x: Any, indices: Any, axis: Any, check_indices: bool) -> Slots:
    if is_variable(axis):
        return Slots([x, indices, axis], b_args=[check_indices])
    return Slots([x, indices], [axis], b_args=[check_indices])


def strided_slice(
    x: Array,
    begin: tuple[int, ...],
    end: tuple[int, ...],
    strides: tuple[int, ...] | None,
    begin_mask: int,
    ellipsis_mask: int,
    end_mask: int,
    new_axis_mask: int,
    shrink_axis_mask: int,
) -> Array:
    masks = Masks(begin_mask, ellipsis_mask, end_mask, new_axis_mask, shrink_axis_mask)
    items = subscript(begin, end, strides, masks)
    return np.empty(0, x.dtype) if not x.ndim and count_indexed_axes(items) else x[items]


def strided_slice_specs(
    x: TensorSpec, begin: Entries, end: Entries, strides: Entries | None, **masks: int
) -> TensorSpec:
    return TensorSpec(sliced_shape(x.shape, begin, end, strides, Masks.among(masks)), x.dtype)


def strided_slice_decode(descriptor: Descriptor, slots: Slots) -> dict[str, Any]:
    """Read begin, end and strides from the iArgs after the masks, or from the last inputs."""
    *tensors, _begin, _end, _strides = descriptor.inputs  # strided_slice_bp has two tensors
    listed = slots.i_args[5:]
    count, surplus = divmod(len(listed), 3)
    if surplus:
        raise ValueError(
            "the iArgs after the five masks must be begin, end and strides, of one length"
        )
    is_listed = listed or len(slots.inputs) <= len(tensors)
    entries = (
        [listed[at * count : (at + 1) * count] for at in range(3)]
        if is_listed
        else slots.inputs[len(tensors) :]
    )
    return {
        **dict(zip(tensors, slots.inputs, strict=False)),
        **dict(zip(Masks._fields, slots.i_args, strict=False)),
        **dict(zip(("begin", "end", "strides"), entries, strict=False)),
    }


def strided_slice_encode(descriptor: Descriptor, arguments: dict[str, Any]) -> Slots:
    *tensors, begin, end, strides = (arguments[name] for name in descriptor.inputs)
    masks = Masks.among(arguments)
    if any(map(is_variable, (begin, end, strides))):
        return Slots([*tensors, begin, end, *([] if strides is None else [strides])], masks)
    subscript(begin, end, strides, masks)
    return Slots(tensors, [*masks, *begin, *end, *(strides or (1,) * len(begin))])


def slice(x: Array, begin: tuple[int, ...], size: tuple[int, ...]) -> Array:
    return x[window_subscript(x.shape, begin, size)]


def slice_specs(x: TensorSpec, begin: Sizes, size: Sizes) -> TensorSpec:
    return TensorSpec(window_shape(x.shape, begin, size), x.dtype)


def slice_decode(slots: Slots) -> dict[str, Any]:
    x = slots.get("inputs", 0)
    if len(slots.inputs) > 2:
        return {"x": x, "begin": slots.inputs[1], "size": slots.inputs[2]}
    shape = None if x is None else np.shape(x)
    rank = len(slots.i_args) // 2 if shape is None else len(shape)
    return {"x": x, "begin": slots.i_args[:rank], "size": slots.i_args[rank : 2 * rank]}


def slice_encode(x: Any, begin: Any, size: Any) -> Slots:
    if is_variable(begin) or is_variable(size):
        return Slots([x, begin, size])
    return Slots([x], [*begin, *size])


def gather_nd(x: Array, indices: Array) -> Array:
    gathered_shape(x.shape, spec_of(indices))
    rows, positions = as_row_indices(x, indices)
    return np.asarray(rows.take(positions, 0))


def gather_nd_specs(x: TensorSpec, indices: TensorSpec) -> TensorSpec:
    return TensorSpec(gathered_shape(x.shape, indices), x.dtype)
