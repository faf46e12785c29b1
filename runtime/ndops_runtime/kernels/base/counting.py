"""Ops that count values."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...signature.binding import is_variable
from ...signature.slots import Slots
from ...values import convert, dtypes
from ...values.specs import TensorSpec, same_shape
from ...values.types import Array, DType
from ..numerics.precision import in_float32
from .segments import unsorted_segment_sum

_NO_LIMIT = 2**31 - 1


def _bin_count(x: Array, minlength: int, maxlength: int | None) -> int:
    if x.size and x.min() < 0:
        raise ValueError(f"x must not be negative, and holds {x.min()}")
    needed = max(int(x.max(initial=-1)) + 1, minlength)
    return needed if maxlength is None else min(needed, maxlength)


def _bin_dtype(weights: Array | TensorSpec | None, dtype: DType | None) -> DType:
    if weights is None:
        return dtypes.INT32 if dtype is None else dtype
    if dtype is not None and dtype != weights.dtype:
        raise ValueError(f"the sums are {weights.dtype} as the weights are; cast those to {dtype}")
    return weights.dtype


def bincount(
    x: Array, weights: Array | None, minlength: int, maxlength: int | None, dtype: DType | None
) -> Array:
    dtype = _bin_dtype(weights, dtype)
    bins = _bin_count(x, minlength, maxlength)
    counted = x < bins
    if weights is None or not weights.size:  # ND4J passes "no weights" as an empty array
        counts = np.bincount(x.ravel() if counted.all() else x[counted], minlength=bins)
        return convert.checked_cast(counts, dtype)
    if weights.size != 1:
        same_shape(weights.shape, x.shape, "weights")
    kept = np.broadcast_to(weights.reshape(()) if weights.size == 1 else weights, x.shape)[counted]
    if dtypes.is_float(weights.dtype):
        return np.bincount(x[counted], kept.astype(np.float64), bins).astype(weights.dtype)
    # np.bincount would round large integers.
    return convert.checked_cast(unsorted_segment_sum(kept, x[counted], bins, None), dtype)


def bincount_specs(
    x: TensorSpec, weights: TensorSpec | None, minlength: Any, maxlength: Any, dtype: DType | None
) -> TensorSpec:
    if weights is not None and weights.size not in (None, 0, 1):
        same_shape(weights.shape, x.shape, "weights")
    bins = None
    if not isinstance(minlength, TensorSpec) and not isinstance(maxlength, TensorSpec):
        if x.value is not None:
            bins = _bin_count(x.value, minlength, maxlength)
        elif maxlength is not None and minlength >= maxlength:
            bins = maxlength
    return TensorSpec((bins,), _bin_dtype(weights, dtype))


def bincount_decode(slots: Slots) -> dict[str, Any]:
    """Two inputs end in the weights, three in the limits, and four hold both."""
    x, *rest = slots.inputs or [None]
    weights = rest.pop(0) if len(rest) not in (0, 2) else None
    minlength, maxlength = rest[:2] or (slots.get("i_args", 0), slots.get("i_args", 1))
    if rest and np.shape(maxlength) == (0,):
        maxlength = minlength
    return {
        "x": x,
        "weights": weights,
        "minlength": minlength,
        "maxlength": maxlength,
        "dtype": slots.get("i_args", 2),
    }


def bincount_from_nd4j(weights: object = None) -> dict[str, None]:
    return {} if weights is None else {"dtype": None}


def bincount_encode(
    x: Any, weights: Any, minlength: Any, maxlength: Any, dtype: DType | None
) -> Slots:
    dtype = _bin_dtype(None, dtype)
    inputs = [x] if weights is None else [x, weights]
    limits = [minlength, _NO_LIMIT if maxlength is None else maxlength]
    if is_variable(minlength) or is_variable(maxlength):
        return Slots([*inputs, *limits], [] if dtype == dtypes.INT32 else [0, _NO_LIMIT, dtype])
    if dtype != dtypes.INT32:
        return Slots(inputs, [*limits, dtype])
    return Slots(inputs, limits[: 1 if maxlength is None else 2])


def _as_floats(x: Array) -> Array:
    return x.ravel() if dtypes.is_float(x.dtype) else x.astype(np.float64).ravel()


def _count_bins(positions: Array, bins: int) -> Array:
    indices = np.clip(positions, 0, bins - 1).astype(np.intp)
    return np.bincount(indices, minlength=bins).astype(dtypes.INT64, copy=False)


@in_float32
def histogram(x: Array, bins: int) -> Array:
    values = _as_floats(x)
    low, high = (float(values.min()), float(values.max())) if x.size else (0.0, 0.0)
    if not np.isfinite(high - low):
        raise ValueError(f"x must have a finite range, not {low} to {high}")
    # The width is rounded to the dtype of x as in ND4J, which decides the values on an edge.
    width = values.dtype.type((high - low) / bins)
    return _count_bins((values.astype(np.float64, copy=False) - low) / (width or 1), bins)


@in_float32
def histogram_fixed_width(x: Array, limits: Array, bins: int) -> Array:
    if not -np.inf < limits.flat[0] < limits.flat[1] < np.inf:
        raise ValueError(f"limits must be finite and ascending, not {limits.ravel().tolist()}")
    values = _as_floats(x)
    if np.isnan(values).any():
        raise ValueError("x holds NaN, which belongs in no bin")
    low, high = limits.astype(values.dtype).ravel()
    width = (high - low) / bins
    positions = (values.clip(low, high) - low) / width
    # As in ND4J, the outer bins are tested by their edges, since the quotient may round wrongly.
    positions[values >= high - width] = bins - 1
    positions[values < low + width] = 0
    return _count_bins(positions, bins)
