"""Ops that tell of a tensor's shape or contents, and ops on shapes."""

from __future__ import annotations

import numpy as np

from ...values import dtypes, specs
from ...values.dtypes import INT32, INT64
from ...values.specs import (
    TensorSpec,
    one_axis,
    reduced_shape,
    sorted_axes,
)
from ...values.types import Array, DType
from ..arguments.axis_specs import size_along
from ..arguments.sizes import Sizes, shape_from

_HASH_RUN = 32


def size(x: Array) -> Array:
    return np.array(x.size, INT64)


def shape_of(x: Array, dtype: DType) -> Array:
    return np.array(x.shape, dtype)


def shapes_of(xs: list[Array]) -> list[Array]:
    return [np.array(x.shape, INT64) for x in xs]


def rank(x: Array) -> Array:
    return np.array(x.ndim, INT32)


def size_at(x: Array, axis: int) -> Array:
    return np.array(x.shape[one_axis(axis, x.ndim)], INT64)


def size_at_specs(x: TensorSpec, axis: int) -> TensorSpec:
    size_along(x, axis)  # which checks the axis
    return TensorSpec((), INT64)


def reduction_shape(
    shape: tuple[int, ...], axis: tuple[int, ...], keepdims: bool, as_matrix: bool
) -> Array:
    left = reduced_shape(shape_from(shape), axis, keepdims) or ()
    if as_matrix and len(left) < 2:
        ones = (1,) * (2 - len(left))
        left = ones + left if 0 in sorted_axes(axis, len(shape)) else left + ones
    return np.array(left, INT64)


def reduction_shape_specs(shape: Sizes, axis: Sizes, keepdims: bool, as_matrix: bool) -> TensorSpec:
    known = shape_from(shape)
    if known is None or (isinstance(axis, TensorSpec) and not keepdims):
        return TensorSpec((None,), INT64)
    left = reduced_shape(known, axis, keepdims) or ()
    return TensorSpec((max(len(left), 2 * as_matrix),), INT64)


def broadcast_shapes(x: Array, y: Array) -> Array:
    return np.array(specs.broadcast_shapes(tuple(x.tolist()), tuple(y.tolist())), x.dtype)


def _bits(x: Array) -> Array:
    if dtypes.is_float(x.dtype):
        x = x.view(INT64) if x.itemsize == 8 else x.astype(np.float32).view(INT32)
    return x.astype(INT64, copy=False).ravel()


def _row_hashes(runs: Array) -> Array:
    """The hash of each row, as a polynomial in 31. Products wrap around, as Java's do."""
    powers = np.int64(31) ** np.arange(runs.shape[1], -1, -1)
    return np.asarray(np.einsum("ij,j->i", runs, powers[1:]) + powers[:1])


def hashcode(x: Array) -> Array:
    values = _bits(x)
    while len(values) > _HASH_RUN:
        whole = len(values) - len(values) % _HASH_RUN
        rest = [_row_hashes(values[None, whole:])] if whole < len(values) else []
        values = np.concatenate([_row_hashes(values[:whole].reshape(-1, _HASH_RUN)), *rest])
    return _row_hashes(values[None]).reshape(())
