"""Ops that change a tensor's dtype."""

from ...types import Array, DType


def cast(x: Array, dtype: DType) -> Array:
    return x.astype(dtype)
