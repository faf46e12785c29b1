"""Odd ops that serve imported graphs, debugging, or a single caller of ND4J."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...values.dtypes import INT32
from ...values.specs import TensorSpec, broadcast_shapes
from ...values.types import Array
from ..arguments.constants import exact_if_constant
from ..numerics.precision import in_float32


def broadcast_gradient_args(x_shape: Array, y_shape: Array) -> tuple[Array, Array]:
    first, second = tuple(x_shape.tolist()), tuple(y_shape.tolist())
    if min(first + second, default=0) < 0:
        raise ValueError("a shape must not hold a negative size")
    rank = len(broadcast_shapes(first, second) or ())

    def repeated_axes(shape: tuple[int, ...]) -> Array:
        padded = (1,) * (rank - len(shape)) + shape
        axes = [at for at, size in enumerate(padded) if size == 1 and first != second]
        return np.array(axes, x_shape.dtype)

    return repeated_axes(first), repeated_axes(second)


def broadcast_gradient_args_specs(**values: Any) -> list[TensorSpec]:
    axes = TensorSpec((None,), values["x_shape"].dtype)
    return exact_if_constant(broadcast_gradient_args, values, axes, axes)


@in_float32
def firas_sparse(x: Array, keys: tuple[int, ...]) -> Array:
    entries = x[:, ::2]
    is_read = ~np.logical_or.accumulate(entries <= -1, axis=1)
    values = entries[is_read]
    known, columns = np.unique(np.array(keys, np.int64), return_index=True)
    found = np.trunc(values)
    unknown = found[~np.isin(found, known)]
    if unknown.size:
        raise ValueError(f"x holds the key {unknown[0]:g}, which is not among keys")
    sums = np.zeros((len(x), len(keys)), x.dtype)
    np.add.at(sums, (is_read.nonzero()[0], columns[np.searchsorted(known, found)]), values)
    return sums


def print_variable(x: Array, message: str | None) -> Array:
    print(x if message is None else f"{message}: {x}")
    return np.zeros((), INT32)


def test_scalar(x: Array) -> Array:
    return np.asarray(x.flat[:1] + np.asarray(2, x.dtype))[None]
