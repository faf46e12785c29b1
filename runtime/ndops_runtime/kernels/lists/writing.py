"""Ops that make a tensor list. None changes the list that it is given."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...ir import list_gradient_ops
from ...ir.variable import Variable
from ...ops.op import Gradients
from ...signature.binding import is_variable
from ...signature.slots import Slots
from ...values import dtypes
from ...values.specs import (
    Shape,
    TensorSpec,
    fits,
    same_size,
)
from ...values.types import Array, DType, TensorList
from ..arguments.axis_specs import with_axis_replaced
from ..arguments.sizes import Sizes
from ..base.joining import split_v, split_v_from_nd4j, split_v_specs, unstack
from .reading import EVERY_POSITION, element_at


def _write_copies(
    items: TensorList | None, dtype: DType, writes: Iterable[tuple[int, Array]]
) -> TensorList:
    """Write copies of the tensors to a list, so that changing an input later does not affect it."""
    items = TensorList((), dtype) if items is None else items
    _, held = next(items.entries(), (0, None))
    if held is not None and dtypes.name_of(held.dtype) != dtypes.name_of(dtype):
        raise ValueError(
            f"the list holds {dtypes.name_of(held.dtype)}, not {dtypes.name_of(dtype)}"
        )
    copies = [(index, x.copy()) for index, x in writes]
    for _, x in copies:
        _common_element_shape(x.shape if held is None else held.shape, x.shape)
    return items.updated(copies, dtype)


def _common_element_shape(held: Shape | None, new: Shape | None) -> Shape | None:
    """Return the shape that all elements share, once one of shape `new` joins those of `held`.

    Elements may differ in their first size. For example, (2, 3) and (4, 3) give (None, 3).
    """
    if new is None:
        return None if held is None else _any_length(held)
    if held is not None and not fits(_any_length(held), new):
        raise ValueError(f"a tensor of shape {new} does not fit a list of {held}")
    return new if held is not None and held[:1] == new[:1] else _any_length(new)


def _any_length(shape: Shape) -> Shape:
    return (None, *shape[1:]) if shape else ()


def _after_writing(items: TensorSpec | None, shape: Shape | None, dtype: DType) -> TensorSpec:
    return TensorSpec(shape if items is None else _common_element_shape(items.shape, shape), dtype)


def create_list(size: int, dtype: DType) -> TensorList:
    return TensorList((), dtype).updated([(size - 1, None)] if size else [])


def create_list_specs(dtype: DType) -> TensorSpec:
    return TensorSpec(None, dtype)


def create_list_encode(size: Any, dtype: DType) -> Slots:
    """ND4J reads a size among the inputs only if there are no iArgs."""
    return Slots([size], d_args=[dtype]) if is_variable(size) else Slots((), [size], d_args=[dtype])


def clone_list(items: TensorList) -> TensorList:
    return TensorList(tuple(None if x is None else x.copy() for x in items.elements), items.dtype)


def write_list(items: TensorList, x: Array, index: int, flow: Array | None) -> TensorList:
    return _write_copies(items, x.dtype, [(index, x)])


def write_list_specs(items: TensorSpec, x: TensorSpec) -> TensorSpec:
    return _after_writing(items, x.shape, x.dtype)


def write_list_gradient(grad: Variable, x: Variable, index: int | Variable) -> Gradients:
    return {**list_gradient_ops.put_gradients(grad, index, x), "flow": None}


def write_list_decode(slots: Slots) -> dict[str, Any]:
    """libnd4j takes the index last. SameDiff keeps TensorFlow's order, which ends in a flow."""
    names = ("index", "x", "flow") if len(slots.inputs) > 3 else ("x", "index")
    return {"index": slots.get("i_args", 0)} | dict(
        zip(("items", *names), slots.inputs, strict=False)
    )


def write_list_encode(items: Any, x: Any, index: Any, flow: Any) -> Slots:
    if flow is not None:
        return Slots([items, index, x, flow])
    return Slots([items, x, index]) if is_variable(index) else Slots([items, x], [index])


def delete_list(items: TensorList, index: int) -> TensorList:
    at = index + items.count if index < 0 else index
    element_at(items, at)
    elements = items.elements
    return TensorList(elements[:at] + elements[at + 1 :], items.dtype)


def delete_list_gradient(grad: Variable, items: Variable, index: int | Variable) -> Gradients:
    return {"items": list_gradient_ops.Shifted(grad, index, items, True).output_variable()}


def scatter_list(
    items: TensorList, indices: tuple[int, ...], x: Array, flow: Array | None
) -> TensorList:
    rows = unstack(x, 0)
    positions = range(len(rows)) if indices == EVERY_POSITION else indices
    return _write_copies(items, x.dtype, zip(positions, rows, strict=True))


def scatter_list_specs(items: TensorSpec, indices: Sizes, x: TensorSpec) -> TensorSpec:
    spec = unstack_list_specs(items, x, 0)
    if x.shape and not isinstance(indices, TensorSpec) and indices != EVERY_POSITION:
        same_size(len(indices), x.shape[0], "the numbers of indices and of rows")
    return spec


def scatter_list_gradient(grad: Variable, x: Variable, indices: object) -> Gradients:
    return {**list_gradient_ops.filling_gradients(grad, x, 0, indices, None, True), "flow": None}


def split_list(
    items: TensorList | None, x: Array, sizes: tuple[int, ...], drop_rest: bool
) -> TensorList:
    return _write_copies(items, x.dtype, enumerate(split_v(x, sizes, 0, drop_rest)))


def split_list_specs(
    items: TensorSpec | None, x: TensorSpec, sizes: Sizes, drop_rest: bool
) -> TensorSpec:
    parts = split_v_specs(x, (-1,) if isinstance(sizes, TensorSpec) else sizes, 0, drop_rest)
    shapes = {part.shape for part in parts}
    if len(shapes) == 1 and not isinstance(sizes, TensorSpec):
        return _after_writing(items, shapes.pop(), x.dtype)
    return _after_writing(items, None if x.shape is None else _any_length(x.shape), x.dtype)


split_list_from_nd4j = split_v_from_nd4j


def split_list_encode(items: object, x: object, sizes: object) -> Slots:
    return Slots([x, sizes] if items is None else [items, x, sizes])


def split_list_gradient(grad: Variable, x: Variable, sizes: object) -> Gradients:
    return list_gradient_ops.filling_gradients(grad, x, 0, None, sizes)


def unstack_list(items: TensorList | None, x: Array, axis: int) -> TensorList:
    return _write_copies(items, x.dtype, enumerate(unstack(x, axis)))


def unstack_list_specs(items: TensorSpec | None, x: TensorSpec, axis: int) -> TensorSpec:
    element = with_axis_replaced(x, axis, ())
    return _after_writing(items, element.shape, element.dtype)


def unstack_list_gradient(grad: Variable, x: Variable, axis: int) -> Gradients:
    return list_gradient_ops.filling_gradients(grad, x, axis)
