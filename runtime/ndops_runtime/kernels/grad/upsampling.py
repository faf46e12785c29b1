"""The gradients of enlarging by repeating."""

from __future__ import annotations

import numpy as np

from ...values.specs import TensorSpec, same_size, spec_of
from ...values.types import Array
from ..cnn.upsampling import first_spatial_axis
from ..numerics.accurate_sums import accurate_sum
from ..numerics.precision import in_float32
from ..windows.layouts import standard_shape


def upsampling2d_bp(x: Array, grad_output: Array, data_format: str) -> Array:
    upsampling_bp_specs(spec_of(x), spec_of(grad_output), data_format)
    if not x.size:
        return np.zeros(x.shape, grad_output.dtype)
    return _summed_repeats(grad_output, x.shape, first_spatial_axis(data_format))


@in_float32
def _summed_repeats(grad: Array, shape: tuple[int, ...], first: int) -> Array:
    for axis in range(first, first + len(shape) - 2):
        split = (*grad.shape[:axis], shape[axis], -1, *grad.shape[axis + 1 :])
        grad = accurate_sum(grad.reshape(split), axis + 1)
    return grad


def upsampling_bp_specs(x: TensorSpec, grad_output: TensorSpec, data_format: str) -> TensorSpec:
    shape = standard_shape(x, data_format, "x")
    enlarged = standard_shape(grad_output, data_format, "grad_output")
    same_size(shape[0], enlarged[0], "the batch sizes of x and grad_output")
    same_size(shape[1], enlarged[1], "the channels of x and grad_output")
    for size, larger in zip(shape[2:], enlarged[2:], strict=True):
        if size and larger is not None and (larger % size or not larger):
            raise ValueError(f"a size of {larger} in grad_output is no multiple of {size} in x")
    return TensorSpec(x.shape, grad_output.dtype)
