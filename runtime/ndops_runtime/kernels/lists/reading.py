"""Ops that take tensors out of a tensor list."""

from __future__ import annotations

import numpy as np

from ...ir import list_gradient_ops
from ...ir.variable import Variable
from ...ops.op import Gradients
from ...signature.binding import ConstantListSpec
from ...values import dtypes
from ...values.specs import (
    TensorSpec,
)
from ...values.types import Array, TensorList
from ..arguments.axis_specs import with_axis_inserted
from ..arguments.sizes import Sizes

EVERY_POSITION = (-1,)  # as SameDiff's TensorArray writes it


def element_at(items: TensorList, index: int) -> Array:
    element = items.get(index)
    if element is None:
        raise ValueError(f"the list holds no tensor at position {index}")
    return element


def size_list(items: TensorList) -> Array:
    return np.array(items.count, dtypes.INT32)


def read_list(items: TensorList, index: int) -> Array:
    return element_at(items, index).copy()


def read_list_gradient(grad: Variable, index: int | Variable) -> Gradients:
    return {"items": list_gradient_ops.one_element(grad, index)}


def stack_list(items: TensorList) -> Array:
    if not items.count:
        raise ValueError("the list is empty, so the shape of its tensors is unknown")
    if items.count == items.length:
        return np.stack([element for _, element in items.entries()])
    return pick_list(items, tuple(range(items.count)))


def stack_list_specs(items: TensorSpec) -> TensorSpec:
    count = items.length if isinstance(items, ConstantListSpec) else None
    return with_axis_inserted(items, 0, count)


def gather_list(items: TensorList, indices: tuple[int, ...], flow: Array | None) -> Array:
    return stack_list(items) if indices == EVERY_POSITION else pick_list(items, indices)


def gather_list_specs(items: TensorSpec, indices: Sizes) -> TensorSpec:
    if isinstance(indices, TensorSpec) and indices.size == 1:  # it may turn out to be -1
        return with_axis_inserted(items, 0, None)
    return stack_list_specs(items) if indices == EVERY_POSITION else pick_list_specs(items, indices)


def pick_list(items: TensorList, indices: tuple[int, ...]) -> Array:
    if not indices:
        return stack_list(items)[:0]
    return np.stack([element_at(items, index) for index in indices])


def pick_list_specs(items: TensorSpec, indices: Sizes) -> TensorSpec:
    count = indices.size if isinstance(indices, TensorSpec) else len(indices)
    return with_axis_inserted(items, 0, count)


def stacking_gradient(grad: Variable, indices: object = None) -> Gradients:
    return {"items": list_gradient_ops.Pieces(grad, 0, indices).output_variable()}


def gather_list_gradient(grad: Variable, indices: object) -> Gradients:
    return {**stacking_gradient(grad, indices), "flow": None}
