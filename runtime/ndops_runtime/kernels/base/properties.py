"""Ops that tell of a tensor's shape."""

import numpy as np

from ...dtypes import INT64
from ...specs import TensorSpec
from ...types import Array, DType


def size(x: Array) -> Array:
    return np.array(x.size, INT64)


def size_specs() -> TensorSpec:
    return TensorSpec((), INT64)


def shape_of(x: Array, dtype: DType) -> Array:
    shape_of_specs(TensorSpec(x.shape, x.dtype), dtype)
    return np.array(x.shape, dtype)


def shape_of_specs(x: TensorSpec, dtype: DType) -> TensorSpec:
    if dtype.kind not in "iu":
        raise ValueError(f"dtype must be an integer type, not {dtype}")
    return TensorSpec((None if x.shape is None else len(x.shape),), dtype)
