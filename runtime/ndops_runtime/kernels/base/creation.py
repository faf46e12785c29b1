"""Ops that make a tensor."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ... import dtypes
from ...slots import Slots
from ...specs import TensorSpec, one_axis
from ...types import Array, DType, Scalar


def _range_dtype(*bounds: Any) -> DType:
    typed = [(bound.dtype, False) for bound in bounds if hasattr(bound, "dtype")]
    weak = [bound for bound in bounds if type(bound) in (int, float)]
    if any(isinstance(bound, float) for bound in weak):
        typed.append((dtypes.FLOAT32, True))
    if typed:
        return dtypes.common(typed, "numbers")
    return dtypes.INT32 if all(abs(bound) < 2**31 for bound in weak) else dtypes.INT64


def _range_parts(start: Scalar, stop: Scalar | None, step: Scalar) -> tuple[Any, Any, int]:
    """The first number, the step and the count, in Python's numbers."""
    bounds = (0, start, step) if stop is None else (start, stop, step)
    first, last, by = (np.asarray(bound).item() for bound in bounds)
    if first == last:
        return first, by, 0
    if by == 0 or (last > first) != (by > 0):
        raise ValueError(f"a step of {by} does not lead from {first} to {last}")
    if all(isinstance(bound, int) for bound in (first, last, by)):
        return first, by, -((first - last) // by)
    count = math.trunc((last - first) / by)
    return first, by, count + ((last - (first + count * by)) * by > 0)


def range(start: Scalar, stop: Scalar | None, step: Scalar, dtype: DType | None) -> Array:
    first, by, count = _range_parts(start, stop, step)
    numbers: Array = first + by * np.arange(count)
    return numbers.astype(_range_dtype(start, stop, step) if dtype is None else dtype, copy=False)


def range_specs(start: Any, stop: Any, step: Any, dtype: DType | None) -> TensorSpec:
    is_known = not any(isinstance(bound, TensorSpec) for bound in (start, stop, step))
    count = _range_parts(start, stop, step)[2] if is_known else None
    return TensorSpec((count,), _range_dtype(start, stop, step) if dtype is None else dtype)


def range_encode(start: Any, stop: Any, step: Any, dtype: DType | None) -> Slots:
    """ND4J takes all three bounds from one list, and the list decides the dtype."""
    bounds = (0, start, step) if stop is None else (start, stop, step)
    d_args = [] if dtype is None else [dtype]
    if any(hasattr(bound, "dtype") for bound in bounds):
        shared = _range_dtype(*bounds)
        return Slots(
            [each if hasattr(each, "dtype") else np.asarray(each, shared) for each in bounds],
            d_args=d_args,
        )
    if any(isinstance(bound, float) for bound in bounds):
        return Slots(t_args=bounds, d_args=d_args)
    return Slots(i_args=bounds, d_args=d_args)


def _check_depth(depth: int) -> None:
    if depth < 1:
        raise ValueError(f"depth must be positive, not {depth}")


def onehot(indices: Array, depth: int, on: float, off: float, axis: int, dtype: DType) -> Array:
    _check_depth(depth)
    axis = one_axis(axis, indices.ndim + 1)
    positions = np.arange(depth).reshape(depth, *[1] * (indices.ndim - axis))
    values = np.array([off, on]).astype(dtype)
    return np.where(np.expand_dims(indices, axis) == positions, values[1:], values[:1])


def onehot_specs(
    indices: TensorSpec, depth: int | TensorSpec, axis: int, dtype: DType
) -> TensorSpec:
    size = None if isinstance(depth, TensorSpec) else depth
    _check_depth(1 if size is None else size)
    if indices.shape is None:
        return TensorSpec(None, dtype)
    axis = one_axis(axis, len(indices.shape) + 1)
    return TensorSpec((*indices.shape[:axis], size, *indices.shape[axis:]), dtype)


def zeros_like(x: Array, dtype: DType | None) -> Array:
    return np.zeros(x.shape, x.dtype if dtype is None else dtype)


def ones_like(x: Array, dtype: DType | None) -> Array:
    return np.ones(x.shape, x.dtype if dtype is None else dtype)
