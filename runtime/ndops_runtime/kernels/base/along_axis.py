"""Read and write single elements, by their index along one axis."""

from __future__ import annotations

import math
from typing import Literal, TypeAlias

import numpy as np

from ...values.dtypes import FLOAT64
from ...values.specs import TensorSpec
from ...values.types import Array
from ..arguments.checks import least_and_greatest
from ..numerics.precision import in_float32
from ..numerics.segment_reductions import would_drift

Reduction: TypeAlias = Literal["none", "add", "mul", "max", "min"]
_UFUNCS = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def _flat_positions(x: Array, indices: Array, axis: int) -> Array:
    """Turn each index into the position that it picks in `x`, flattened in C order."""
    axis, size = axis % x.ndim, x.shape[axis]
    low, high = least_and_greatest(indices) if indices.size else (0, -1)
    if low < -size or high >= size:
        stray = low if low < -size else high
        raise ValueError(f"indices holds {stray}, which is out of range for size {size}")
    indices = indices.astype(np.intp, copy=False)
    if low < 0:
        indices = np.where(indices < 0, indices + size, indices)
    starts = np.zeros((), np.intp)
    for at, count in enumerate(indices.shape):
        starts = np.add.outer(starts * x.shape[at], np.arange(1 if at == axis else count))
    step = math.prod(x.shape[axis + 1 :])
    return np.asarray(starts + (indices if step == 1 else indices * step))


def gather_elements(x: Array, indices: Array, axis: int) -> Array:
    return x.take(_flat_positions(x, indices, axis))


def gather_elements_specs(x: TensorSpec, indices: TensorSpec) -> TensorSpec:
    shape = indices.shape if x.shape is None else indices.dims(len(x.shape), "indices")
    return TensorSpec(shape, x.dtype)


@in_float32
def scatter_elements(
    x: Array, indices: Array, updates: Array, axis: int, reduction: Reduction
) -> Array:
    positions, values = _flat_positions(x, indices, axis).ravel(), updates.ravel()
    is_long = reduction == "add" and indices.shape[axis] > 512 and would_drift(values, positions)
    dtype = np.result_type(x, updates)  # strings of either may be the longer
    result = x.astype(FLOAT64 if is_long else dtype, "C")
    if reduction == "none":
        result.put(positions, values)
    else:
        with np.errstate(invalid="ignore"):  # unlike a call, `at` warns of a NaN that it passes on
            _UFUNCS[reduction].at(
                result.reshape(-1), positions, values.astype(result.dtype, copy=False)
            )
    return result.astype(dtype, copy=False)
