"""Ops that compare two tensors, vector by vector."""

from __future__ import annotations

import numpy as np

from ...values.dtypes import FLOAT32, is_float
from ...values.specs import Shape, TensorSpec, broadcast_shapes, reduced_shape, sorted_axes
from ...values.types import Array, DType
from ..numerics.axes import count_along, dot_along, reduce_along
from ..numerics.precision import in_float32, wider_on_overflow
from .norms import reduce_norm1, reduce_norm2, reduce_sqnorm
from .tallies import count_nonzero

_Axis = tuple[int, ...] | TensorSpec | None


def _pair_shape(x: Shape | None, y: Shape | None, axis: _Axis) -> Shape | None:
    # ND4J lays the smaller tensor along the reduced axes, and NumPy along the last ones.
    if x and y and len(x) != len(y) and not isinstance(axis, TensorSpec):
        fewer, rank = sorted((len(x), len(y)))
        if sorted_axes(axis, rank) != tuple(range(rank - fewer, rank)):
            raise ValueError(
                f"shapes {x} and {y} can only be compared along the last {fewer} of {rank} axes"
            )
    return broadcast_shapes(x, y)


def broadcast_pair(x: Array, y: Array, axis: tuple[int, ...] | None) -> tuple[Array, ...]:
    """`x` and `y` in one shape."""
    if x.shape == y.shape:
        return x, y
    _pair_shape(x.shape, y.shape, axis)
    return tuple(np.broadcast_arrays(x, y))


def pair_specs(x: TensorSpec, y: TensorSpec, axis: _Axis, keepdims: bool) -> TensorSpec:
    return TensorSpec(reduced_shape(_pair_shape(x.shape, y.shape, axis), axis, keepdims), x.dtype)


@wider_on_overflow
def dot(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    x, y = broadcast_pair(x, y, axis)
    return dot_along(x, y, axis, keepdims)


@in_float32
def euclidean_distance(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduce_norm2(np.asarray(np.subtract(*broadcast_pair(x, y, axis))), axis, keepdims)


@in_float32
def manhattan_distance(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduce_norm1(np.subtract(*broadcast_pair(x, y, axis)), axis, keepdims)


@wider_on_overflow
def cosine_similarity(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    x, y = broadcast_pair(x, y, axis)
    x_length, y_length = (np.sqrt(reduce_sqnorm(side, axis, keepdims)) for side in (x, y))
    cosines = dot_along(x, y, axis, keepdims) / (x_length * y_length)
    return np.asarray(np.minimum(np.maximum(cosines, -1), 1))  # rounding can go beyond


@in_float32
def cosine_distance(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return np.asarray(1 - cosine_similarity(x, y, axis, keepdims))


@wider_on_overflow
def jaccard_distance(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    x, y = broadcast_pair(x, y, axis)
    shared = reduce_along(np.add, np.minimum(x, y), axis, keepdims)
    return np.asarray(1 - shared / reduce_along(np.add, np.maximum(x, y), axis, keepdims))


def _share_dtype(dtype: DType) -> DType:
    return dtype if is_float(dtype) else FLOAT32


def hamming_distance(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    differs = np.not_equal(*broadcast_pair(x, y, axis))
    shares = count_nonzero(differs, axis, keepdims) / count_along(differs, axis)
    return np.asarray(shares, _share_dtype(x.dtype))


def hamming_distance_specs(x: TensorSpec, y: TensorSpec, axis: _Axis, keepdims: bool) -> TensorSpec:
    return TensorSpec(pair_specs(x, y, axis, keepdims).shape, _share_dtype(x.dtype))
