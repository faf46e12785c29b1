"""Tensors that are given by the coordinates of some of their elements."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.stock import stock
from ...values.specs import TensorSpec, same_size, spec_of
from ...values.types import Array
from ..checks import check_indices
from ..routing import positions_of, routed_back
from ..sizes import Sizes, shape_from

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable


def sparse_to_dense(
    indices: Array, shape: tuple[int, ...], values: Array, fill_value: Array | None
) -> Array:
    fill_spec = None if fill_value is None else spec_of(fill_value)
    sparse_to_dense_specs(spec_of(indices), shape, spec_of(values), fill_spec)
    dense = np.zeros(shape, values.dtype)
    if fill_value is not None:
        dense[...] = fill_value.reshape(())
    positions = np.zeros(values.size, np.int64)
    for size, along in zip(shape, indices.reshape(values.size, len(shape)).T, strict=True):
        check_indices(along, size)
        positions = positions * size + along.astype(np.int64)
    dense.reshape(-1)[positions] = values.ravel()
    return dense


def sparse_to_dense_specs(
    indices: TensorSpec, shape: Sizes, values: TensorSpec, fill_value: TensorSpec | None
) -> TensorSpec:
    sizes = shape_from(shape)
    if fill_value is not None and fill_value.size not in (None, 1):
        raise ValueError(f"fill_value must be one value, not shape {fill_value.shape}")
    if sizes is not None and values.size is not None:
        what = "the size of indices and len(shape) times the number of values"
        same_size(indices.size, len(sizes) * values.size, what)
    return TensorSpec(sizes, values.dtype)


def sparse_to_dense_gradient(
    grad: Variable, indices: Variable, shape: Any, values: Variable, fill_value: Variable | None
) -> Gradients:
    base, math = stock.base, stock.math
    sources = base.sparse_to_dense(indices, shape, positions_of(values))
    gradients = {"values": routed_back(grad, values, sources)}
    if fill_value is not None:
        filled = math.reduce_sum(base.select(math.equals(sources, 0), grad, 0))
        gradients["fill_value"] = base.reshape_as(filled, fill_value)
    return gradients
