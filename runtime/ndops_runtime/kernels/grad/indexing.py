"""The gradients of ops that pick parts of a tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...slots import Slots
from ...specs import TensorSpec, same_size
from ...types import Array
from ..subscripts import Entries, Masks, decode_slice, encode_slice, sliced_shape, subscript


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
    window = result[subscript(begin, end, strides, masks)]
    window[...] = grad_output.reshape(() if grad_output.size == 1 else window.shape)
    return result


def strided_slice_bp_specs(
    x: TensorSpec,
    grad_output: TensorSpec,
    begin: Entries,
    end: Entries,
    strides: Entries | None,
    **masks: int,
) -> TensorSpec:
    window = TensorSpec(sliced_shape(x.shape, begin, end, strides, Masks.among(masks)), x.dtype)
    if grad_output.size != 1:
        same_size(grad_output.size, window.size, "the sizes of grad_output and of the slice")
    return TensorSpec(x.shape, grad_output.dtype)


def strided_slice_bp_decode(slots: Slots) -> dict[str, Any]:
    return decode_slice(slots, ["x", "grad_output"])


def strided_slice_bp_encode(x: Any, grad_output: Any, **arguments: Any) -> Slots:
    return encode_slice([x, grad_output], arguments)
