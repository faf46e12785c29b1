"""Undo broadcasting in a gradient."""

import numpy as np

from ...values.types import Array
from ..numerics.accurate_sums import accurate_sum


def summed_to(grad: Array, shape: tuple[int, ...]) -> Array:
    """`grad`, added up over the axes that an array of `shape` was broadcast along."""
    if grad.shape == shape:
        return grad
    extra = grad.ndim - len(shape)
    if extra < 0 or any(
        size not in (1, own) for size, own in zip(shape, grad.shape[extra:], strict=True)
    ):
        grad = np.broadcast_to(grad, np.broadcast_shapes(grad.shape, shape))
        extra = grad.ndim - len(shape)
    axes = (*range(extra), *(extra + at for at, size in enumerate(shape) if size == 1))
    return accurate_sum(grad, axes).reshape(shape)
