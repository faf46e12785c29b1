"""Ops that change a tensor's dtype."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from ...signature.slots import Slots
from ...values import dtypes
from ...values.specs import (
    TensorSpec,
    fits,
    spec_of,
)
from ...values.types import Array, DType


def cast(x: Array, dtype: DType) -> Array:
    return x.astype(dtype)


def cast_encode(x: Any, dtype: DType) -> Slots:
    """ND4J 1.0.0-M2.1 gives float32 whatever the dArg says, but obeys the iArg."""
    return Slots([x], [dtype])


def bitcast(x: Array, dtype: DType) -> Array:
    shape = bitcast_specs(spec_of(x), dtype).shape or ()
    return x.flatten().view(dtype).reshape([size or 0 for size in shape])


def bitcast_specs(x: TensorSpec, dtype: DType) -> TensorSpec:
    _check_real(x.dtype)
    _check_real(dtype)
    old, new = x.dtype.itemsize, dtype.itemsize
    if x.shape is None or old == new:
        return TensorSpec(x.shape, dtype)
    if old > new:
        return TensorSpec((*x.shape, old // new), dtype)
    if not fits(x.shape[-1:], (new // old,)):
        raise ValueError(f"the last axis of x must have size {new // old}, in shape {x.shape}")
    return TensorSpec(x.shape[:-1], dtype)


def _check_real(dtype: DType) -> None:
    if not dtypes.kind_rank(dtype):
        raise ValueError(f"expected a dtype of numbers or booleans, not {dtypes.name_of(dtype)}")


def dtype_limit(dtype: DType, limit: Literal["min", "max"]) -> Array:
    _check_real(dtype)
    if dtype.kind in "iu":
        return np.array(np.iinfo(dtype).max if limit == "max" else np.iinfo(dtype).min, dtype)
    if dtype.kind == "f":
        floats = np.finfo(dtype)
        return np.array(floats.max if limit == "max" else floats.smallest_normal, dtype)
    if dtype == dtypes.BOOL:
        return np.array(limit == "max")
    # NumPy has no finfo for bfloat16, so these are its bits.
    return np.array(0x7F7F if limit == "max" else 0x0080, np.uint16).view(dtype)
