"""Read and write single elements, by their index along one axis."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from ...ops.catalogue import catalogue
from ...values.dtypes import FLOAT64
from ...values.specs import TensorSpec, one_axis
from ...values.types import Array
from ..arguments.checks import least_and_greatest
from ..arguments.sizes import sizes_of
from ..numerics.precision import in_float32
from ..numerics.segment_reductions import would_drift

if TYPE_CHECKING:
    from ...ir.variable import Variable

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


def _flat_positions_in_graph(x: Variable, indices: Variable, axis: int) -> Variable:
    """Compute what `_flat_positions` does, with nodes of a graph."""
    base, sizes = catalogue.base, sizes_of(x)
    axis, indices = one_axis(axis, len(sizes)), base.cast(indices, np.int64)
    positions: Any = 0
    for at, (size, count) in enumerate(zip(sizes, sizes_of(indices, "indices"), strict=True)):
        if at == axis:
            places = base.select(indices < 0, indices + size, indices)
        else:
            line = base.range(0, count, dtype=np.int64)
            places = base.reshape(line, (-1, *[1] * (len(sizes) - 1 - at)))
        positions = positions * size + places if at else places
    flat: Variable = base.reshape(positions, -1)
    return flat


def gather_elements(x: Array, indices: Array, axis: int) -> Array:
    return x.take(_flat_positions(x, indices, axis))


def gather_elements_definition(x: Variable, indices: Variable, axis: int) -> Variable:
    picked = catalogue.base.gather(
        catalogue.base.reshape(x, -1), _flat_positions_in_graph(x, indices, axis)
    )
    return catalogue.base.reshape_as(picked, indices)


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


def scatter_elements_definition(
    x: Variable, indices: Variable, updates: Variable, axis: int, reduction: Reduction
) -> Variable:
    base, positions = catalogue.base, _flat_positions_in_graph(x, indices, axis)
    flat, values = base.reshape(x, -1), base.reshape(updates, -1)
    if reduction == "none":
        return base.reshape_as(base.scatter_nd_update(flat, positions[:, None], values), x)
    result: Variable = getattr(base, f"scatter_{reduction}")(flat, positions, values)
    return base.reshape_as(result, x)
