"""Ops that find where the extreme elements are."""

import numpy as np

from ...types import Array, DType
from ..axes import as_rows, axes_of, kept_shape


def argmax(x: Array, axis: tuple[int, ...] | None, keepdims: bool, dtype: DType) -> Array:
    rows = as_rows(x, axes_of(x, axis))
    if not rows.shape[-1]:
        raise ValueError("there is no element to find along an empty axis")
    return np.asarray(rows.argmax(-1), dtype).reshape(kept_shape(x, axis, keepdims))
