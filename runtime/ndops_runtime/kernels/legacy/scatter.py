"""The op `scatter_update`, for which ND4J packs the mode, the axes and the indices into iArgs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...ops.catalogue import catalogue
from ...signature.slots import Slots
from ...values.specs import (
    Shape,
    Size,
    TensorSpec,
    product,
    same_size,
    sorted_axes,
    spec_of,
)
from ...values.types import Array
from ..arguments.checks import check_indices
from ..base.scatter import scatter_in_turns
from ..numerics.axes import as_rows, from_rows

_COMBINERS: dict[str, Callable[[Array, Array], Array]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": lambda old, new: catalogue.math.divide(old, new),
    "reverse_subtract": lambda old, new: new - old,
    "reverse_divide": lambda old, new: catalogue.math.divide(new, old),
    "assign": lambda _, new: new,
}


def scatter_update(
    x: Array, updates: Array, mode: str, axis: tuple[int, ...], indices: tuple[int, ...]
) -> Array:
    scatter_update_specs(spec_of(x), spec_of(updates), axis, indices)
    if not x.size:
        return x.copy()
    axes = sorted_axes(axis, x.ndim)
    rows = as_rows(x, axes)
    old, new = (array.reshape(-1, rows.shape[-1]) for array in (rows, as_rows(updates, axes)))
    result = scatter_in_turns(
        _COMBINERS[mode], old, np.array(indices, np.intp), new[: len(indices)]
    )
    return from_rows(result.reshape(rows.shape), x.shape, axes)


def _count_and_size(shape: Shape, axes: tuple[int, ...]) -> tuple[Size, Size]:
    others = [size for at, size in enumerate(shape) if at not in axes]
    return product(others), product([shape[at] for at in axes])


def scatter_update_specs(
    x: TensorSpec, updates: TensorSpec, axis: tuple[int, ...], indices: tuple[int, ...]
) -> TensorSpec:
    if x.shape is not None:
        axes = sorted_axes(axis, len(x.shape))
        count, size = _count_and_size(x.shape, axes)
        offered, update_size = _count_and_size(updates.dims(len(x.shape), "updates"), axes)
        same_size(size, update_size, "the sizes of the sub-tensors of x and updates")
        check_indices(np.array(indices), count)
        if offered is not None and offered < len(indices):
            raise ValueError(f"updates has {offered} sub-tensors for {len(indices)} indices")
    return x


def scatter_update_decode(slots: Slots) -> dict[str, Any]:
    end = 2 + (slots.get("i_args", 1) or 0)
    return {
        "x": slots.get("inputs", 0),
        "updates": slots.get("inputs", 1),
        "mode": slots.get("i_args", 0),
        "axis": slots.i_args[2:end],
        "indices": slots.i_args[end + 1 :],
    }


def scatter_update_encode(
    x: Any, updates: Any, mode: int, axis: tuple[int, ...], indices: tuple[int, ...]
) -> Slots:
    return Slots([x, updates], [mode, len(axis), *axis, len(indices), *indices])
