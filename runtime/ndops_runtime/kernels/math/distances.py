"""Ops that compare two tensors, vector by vector."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.stock import stock
from ...values.dtypes import FLOAT32, is_float
from ...values.specs import Shape, TensorSpec, broadcast_shapes, reduced_shape, sorted_axes
from ...values.types import Array, DType
from ..axes import count_along, reduced
from ..precision import in_float32, wider_on_overflow
from .norms import reduce_norm1, reduce_norm2, reduce_sqnorm
from .tallies import count_nonzero

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable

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


def paired(x: Array, y: Array, axis: tuple[int, ...] | None) -> tuple[Array, ...]:
    """`x` and `y` in one shape."""
    if x.shape == y.shape:
        return x, y
    _pair_shape(x.shape, y.shape, axis)
    return tuple(np.broadcast_arrays(x, y))


def pair_specs(x: TensorSpec, y: TensorSpec, axis: _Axis, keepdims: bool) -> TensorSpec:
    return TensorSpec(reduced_shape(_pair_shape(x.shape, y.shape, axis), axis, keepdims), x.dtype)


@wider_on_overflow
def dot(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduced(np.add, np.multiply(*paired(x, y, axis)), axis, keepdims)


@in_float32
def euclidean_distance(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduce_norm2(np.subtract(*paired(x, y, axis)), axis, keepdims)


@in_float32
def manhattan_distance(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduce_norm1(np.subtract(*paired(x, y, axis)), axis, keepdims)


@wider_on_overflow
def cosine_similarity(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    x, y = paired(x, y, axis)
    x_length, y_length = (np.sqrt(reduce_sqnorm(side, axis, keepdims)) for side in (x, y))
    cosines = reduced(np.add, x * y, axis, keepdims) / (x_length * y_length)
    return np.asarray(np.minimum(np.maximum(cosines, -1), 1))  # rounding can go beyond


def cosine_similarity_gradient(grad: Variable, x: Variable, y: Variable, axis: Any) -> Gradients:
    x, y = x + stock.base.zeros_like(y), y + stock.base.zeros_like(x)
    x_length = stock.math.reduce_norm2(x, axis, keepdims=True)
    y_length = stock.math.reduce_norm2(y, axis, keepdims=True)
    x_unit, y_unit = x / x_length, y / y_length
    cosine = stock.math.reduce_sum(x_unit * y_unit, axis, keepdims=True)
    spread = stock.grad.reduce_sum_bp(x, grad, axis)
    return {
        "x": spread * (y_unit - cosine * x_unit) / x_length,
        "y": spread * (x_unit - cosine * y_unit) / y_length,
    }


@in_float32
def cosine_distance(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return np.asarray(1 - cosine_similarity(x, y, axis, keepdims))


def cosine_distance_gradient(grad: Variable, x: Variable, y: Variable, axis: Any) -> Gradients:
    return cosine_similarity_gradient(-grad, x, y, axis)


@wider_on_overflow
def jaccard_distance(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    x, y = paired(x, y, axis)
    shared = reduced(np.add, np.minimum(x, y), axis, keepdims)
    return np.asarray(1 - shared / reduced(np.add, np.maximum(x, y), axis, keepdims))


def jaccard_distance_gradient(grad: Variable, x: Variable, y: Variable, axis: Any) -> Gradients:
    x_is_less = (1 + stock.math.sign(y - x)) / 2  # a half at a tie
    y_is_less = 1 - x_is_less
    shared = stock.math.reduce_sum(x * x_is_less + y * y_is_less, axis, keepdims=True)
    union = stock.math.reduce_sum(x * y_is_less + y * x_is_less, axis, keepdims=True)
    spread = stock.grad.reduce_sum_bp(x_is_less, grad, axis) / union
    return {
        "x": spread * (y_is_less * shared / union - x_is_less),
        "y": spread * (x_is_less * shared / union - y_is_less),
    }


def _share_dtype(dtype: DType) -> DType:
    return dtype if is_float(dtype) else FLOAT32


def hamming_distance(x: Array, y: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    differs = np.not_equal(*paired(x, y, axis))
    shares = count_nonzero(differs, axis, keepdims) / count_along(differs, axis)
    return np.asarray(shares, _share_dtype(x.dtype))


def hamming_distance_specs(x: TensorSpec, y: TensorSpec, axis: _Axis, keepdims: bool) -> TensorSpec:
    return TensorSpec(pair_specs(x, y, axis, keepdims).shape, _share_dtype(x.dtype))
