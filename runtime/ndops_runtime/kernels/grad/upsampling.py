"""The gradients of enlarging by repeating."""

from __future__ import annotations

import numpy as np

from ...values.types import Array
from ..cnn.upsampling import first_spatial_axis
from ..numerics.accurate_sums import accurate_sum
from ..numerics.precision import in_float32


def upsampling2d_bp(x: Array, grad_output: Array, data_format: str) -> Array:
    if not x.size:
        return np.zeros(x.shape, grad_output.dtype)
    return _summed_repeats(grad_output, x.shape, first_spatial_axis(data_format))


@in_float32
def _summed_repeats(grad: Array, shape: tuple[int, ...], first: int) -> Array:
    for axis in range(first, first + len(shape) - 2):
        split = (*grad.shape[:axis], shape[axis], -1, *grad.shape[axis + 1 :])
        grad = accurate_sum(grad.reshape(split), axis + 1)
    return grad
