"""Ops that test or count the elements that meet a condition."""

from __future__ import annotations

import numpy as np

from ...values import convert
from ...values.dtypes import FLOAT64, INT64, is_float
from ...values.specs import Size, TensorSpec
from ...values.types import Array, DType
from ..arguments.checks import check_indices
from ..numerics.axes import axes_of, count_along, reduce_along
from ..numerics.short_axes import reduce_unordered


def all(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduce_along(np.logical_and, x, axis, keepdims)


def any(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return reduce_along(np.logical_or, x, axis, keepdims)


def has_inf(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return any(np.isinf(x), axis, keepdims)


def has_nan(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return any(np.isnan(x), axis, keepdims)


def count_nonzero(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    flags, axes = x.astype(bool, copy=False), axes_of(x, axis)
    if len(axes) == x.ndim:
        return np.full((1,) * x.ndim if keepdims else (), np.count_nonzero(flags), INT64)
    counts = flags.astype(np.min_scalar_type(count_along(x, axis)))
    return reduce_unordered(np.add, counts, axes, keepdims).astype(INT64)


def count_zero(x: Array, axis: tuple[int, ...] | None, keepdims: bool) -> Array:
    return count_along(x, axis) - count_nonzero(x, axis, keepdims)


def zero_fraction(x: Array) -> Array:
    return np.asarray(count_zero(x, None, keepdims=False) / x.size if x.size else np.nan, FLOAT64)


def _class_count(labels: Array | None, predictions: Array | None, num_classes: Size) -> Size:
    if num_classes is None and labels is not None and predictions is not None:
        num_classes = int(max(labels.max(initial=-1), predictions.max(initial=-1))) + 1
    check_indices(labels, num_classes, "labels")
    check_indices(predictions, num_classes, "predictions")
    return num_classes


def _matrix_dtype(weights: Array | TensorSpec | None, dtype: DType | None) -> DType:
    if dtype is not None:
        return dtype
    return weights.dtype if weights is not None and is_float(weights.dtype) else INT64


def confusion_matrix(
    labels: Array,
    predictions: Array,
    weights: Array | None,
    num_classes: int | None,
    dtype: DType | None,
) -> Array:
    dtype = _matrix_dtype(weights, dtype)
    size = _class_count(labels, predictions, num_classes) or 0
    cells = (labels.astype(INT64) * size + predictions).ravel()
    if weights is None:
        totals = np.bincount(cells, minlength=size * size)
    elif is_float(dtype):
        totals = np.bincount(cells, weights.astype(FLOAT64, copy=False).ravel(), size * size)
    elif is_float(weights.dtype) and (weights != np.trunc(weights)).any():
        raise ValueError(f"the weights have fractions, which {dtype} cannot hold; leave dtype out")
    else:
        totals = np.zeros(size * size, INT64 if dtype.kind == "i" else dtype)
        np.add.at(totals, cells, convert.checked_cast(weights, totals.dtype).ravel())
    return convert.checked_cast(totals, dtype).reshape(size, size)


def confusion_matrix_specs(
    labels: TensorSpec,
    predictions: TensorSpec,
    weights: TensorSpec | None,
    num_classes: int | None,
    dtype: DType | None,
) -> TensorSpec:
    size = _class_count(labels.value, predictions.value, num_classes)
    return TensorSpec((size, size), _matrix_dtype(weights, dtype))
