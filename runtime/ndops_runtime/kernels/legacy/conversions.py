"""Casts to one fixed dtype each."""

import numpy as np

from ...values.types import Array


def to_double(x: Array) -> Array:
    return x.astype(np.float64)


def to_float32(x: Array) -> Array:
    return x.astype(np.float32)


def to_float16(x: Array) -> Array:
    return x.astype(np.float16)


def to_int32(x: Array) -> Array:
    return x.astype(np.int32)


def to_int64(x: Array) -> Array:
    return x.astype(np.int64)


def to_uint32(x: Array) -> Array:
    return x.astype(np.uint32)


def to_uint64(x: Array) -> Array:
    return x.astype(np.uint64)
