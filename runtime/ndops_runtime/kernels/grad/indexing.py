"""The gradients of ops that pick parts of a tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...signature.slots import Slots
from ...values.specs import (
    TensorSpec,
    same_size,
)
from ...values.types import Array
from ..arguments.sizes import Sizes, window_subscript
from ..arguments.subscripts import (
    Entries,
    Masks,
    sliced_shape,
    subscript,
)
from ..base.indexing import slice_decode, slice_encode, slice_specs


def strided_slice_bp(
    x: Array,
    grad_output: Array,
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
    result = np.zeros(x.shape, grad_output.dtype)
    part = result[subscript(begin, end, strides, masks)]
    part[...] = grad_output.reshape(() if grad_output.size == 1 else part.shape)
    return result


def strided_slice_bp_specs(
    x: TensorSpec,
    grad_output: TensorSpec,
    begin: Entries,
    end: Entries,
    strides: Entries | None,
    **masks: int,
) -> TensorSpec:
    part = TensorSpec(sliced_shape(x.shape, begin, end, strides, Masks.among(masks)), x.dtype)
    if grad_output.size != 1:
        same_size(grad_output.size, part.size, "the sizes of grad_output and of the slice")
    return TensorSpec(x.shape, grad_output.dtype)


def slice_bp(x: Array, begin: tuple[int, ...], size: tuple[int, ...], grad_output: Array) -> Array:
    result = np.zeros(x.shape, grad_output.dtype)
    block = result[window_subscript(x.shape, begin, size)]
    block[...] = grad_output.reshape(block.shape)
    return result


def slice_bp_specs(x: TensorSpec, grad_output: TensorSpec, begin: Sizes, size: Sizes) -> TensorSpec:
    block = slice_specs(x, begin, size)
    same_size(grad_output.size, block.size, "the sizes of grad_output and of the block")
    return TensorSpec(x.shape, grad_output.dtype)


def slice_bp_decode(slots: Slots) -> dict[str, Any]:
    if len(slots.inputs) < 2:
        raise ValueError("x and grad_output are needed")
    return slice_decode(slots._replace(inputs=slots.inputs[:-1])) | {
        "grad_output": slots.inputs[-1]
    }


def slice_bp_encode(x: Any, grad_output: Any, begin: Any, size: Any) -> Slots:
    forward = slice_encode(x, begin, size)
    return forward._replace(inputs=[*forward.inputs, grad_output])
