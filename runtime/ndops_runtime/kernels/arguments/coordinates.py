"""Index arrays whose last axis holds coordinates on the leading axes of a tensor."""

import math

import numpy as np

from ...values.specs import Shape, TensorSpec
from ...values.types import Array
from .checks import check_indices


def gathered_shape(shape: Shape | None, indices: TensorSpec) -> Shape | None:
    """The shape of all that `indices` picks from a tensor of `shape`."""
    if indices.shape == ():
        raise ValueError("indices must have at least one axis")
    depth = None if indices.shape is None else indices.shape[-1]
    if shape is None or indices.shape is None or depth is None:
        return None
    if depth > len(shape):
        raise ValueError(f"indices has {depth} coordinates for {len(shape)} axes")
    if indices.value is not None:
        for axis in range(depth):
            check_indices(indices.value[..., axis], shape[axis])
    return indices.shape[:-1] + shape[depth:]


def as_row_indices(x: Array, indices: Array) -> tuple[Array, Array]:
    """Merge the indexed axes of `x` into one, and turn checked `indices` into positions on it."""
    depth = indices.shape[-1]
    steps = np.array([math.prod(x.shape[axis + 1 : depth]) for axis in range(depth)], np.intp)
    return x.reshape(math.prod(x.shape[:depth]), *x.shape[depth:]), np.asarray(indices @ steps)
