"""Ops that cut strings apart."""

from typing import Any

import numpy as np

from ...values.dtypes import INT64
from ...values.specs import TensorSpec
from ...values.types import Array
from ..arguments.constants import exact_if_constant


def split_string(x: Array, delimiter: str) -> Array:
    pieces = [piece for text in x.ravel().tolist() for piece in text.split(delimiter)]
    return np.array(pieces, x.dtype)


def split_string_specs(**values: Any) -> list[TensorSpec]:
    return exact_if_constant(split_string, values, TensorSpec((None,), values["x"].dtype))


def compat_string_split(x: Array, delimiter: str) -> tuple[Array, Array]:
    values = split_string(x, delimiter)
    counts = np.char.count(x.ravel(), delimiter) + 1
    coordinates = np.indices(x.shape).reshape(x.ndim, x.size).T
    places = np.arange(values.size) - np.repeat(np.cumsum(counts) - counts, counts)
    indices = np.column_stack([np.repeat(coordinates, counts, axis=0), places])
    return indices.astype(INT64).ravel(), values


def compat_string_split_specs(**values: Any) -> list[TensorSpec]:
    specs = TensorSpec((None,), INT64), TensorSpec((None,), values["x"].dtype)
    return exact_if_constant(compat_string_split, values, *specs)
