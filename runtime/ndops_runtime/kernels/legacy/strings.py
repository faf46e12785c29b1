"""Ops that cut strings apart."""

import numpy as np

from ...values.dtypes import INT64
from ...values.specs import TensorSpec, product
from ...values.types import Array


def split_string(x: Array, delimiter: str) -> Array:
    pieces = [piece for text in x.ravel().tolist() for piece in text.split(delimiter)]
    return np.array(pieces, x.dtype)


def split_string_specs(x: TensorSpec, delimiter: str | TensorSpec) -> TensorSpec:
    if x.value is None or isinstance(delimiter, TensorSpec):
        return TensorSpec((None,), x.dtype)
    return TensorSpec(split_string(x.value, delimiter).shape, x.dtype)


def compat_string_split(x: Array, delimiter: str) -> tuple[Array, Array]:
    values = split_string(x, delimiter)
    counts = np.char.count(x.ravel(), delimiter) + 1
    coordinates = np.indices(x.shape).reshape(x.ndim, x.size).T
    places = np.arange(values.size) - np.repeat(np.cumsum(counts) - counts, counts)
    indices = np.column_stack([np.repeat(coordinates, counts, axis=0), places])
    return indices.astype(INT64).ravel(), values


def compat_string_split_specs(x: TensorSpec, delimiter: str | TensorSpec) -> list[TensorSpec]:
    values = split_string_specs(x, delimiter)
    size = None if x.shape is None else product([values.size, len(x.shape) + 1])
    return [TensorSpec((size,), INT64), values]
