"""Tensors that are given by the coordinates of some of their elements."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...ops.catalogue import catalogue
from ...values.specs import TensorSpec
from ...values.types import Array
from ..arguments.checks import check_indices
from ..arguments.sizes import Sizes, shape_from
from ..gradient_tools.copied_elements import positions_of, routed_back

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients


def sparse_to_dense(
    indices: Array, shape: tuple[int, ...], values: Array, fill_value: Array | None
) -> Array:
    dense = np.zeros(shape, values.dtype)
    if fill_value is not None:
        dense[...] = fill_value.reshape(())
    positions = np.zeros(values.size, np.int64)
    for size, along in zip(shape, indices.reshape(values.size, len(shape)).T, strict=True):
        check_indices(along, size)
        positions = positions * size + along.astype(np.int64)
    dense.reshape(-1)[positions] = values.ravel()
    return dense


def sparse_to_dense_specs(shape: Sizes, values: TensorSpec) -> TensorSpec:
    return TensorSpec(shape_from(shape), values.dtype)


def sparse_to_dense_gradient(
    grad: Variable, indices: Variable, shape: Any, values: Variable, fill_value: Variable | None
) -> Gradients:
    base, math = catalogue.base, catalogue.math
    sources = base.sparse_to_dense(indices, shape, positions_of(values))
    gradients = {"values": routed_back(grad, values, sources)}
    if fill_value is not None:
        filled = math.reduce_sum(base.select(math.equals(sources, 0), grad, 0))
        gradients["fill_value"] = base.reshape_as(filled, fill_value)
    return gradients
