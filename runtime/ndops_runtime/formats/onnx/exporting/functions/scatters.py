"""Scatters and segments, by ScatterElements, which applies the updates to a row in order."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools
from ..onnx_ops import OPSET
from . import arithmetic, onnx


def leading_merged(x: Variable, indices: Variable) -> Variable:
    """With one axis for all those that `x` shares with `indices`."""
    rest = tools.sizes_of(x)[tools.rank_of(indices) :]
    return catalogue.base.reshape(x, tools.option([catalogue.base.size(indices), *rest]))


def by_elements(
    x: Variable, indices: Variable, updates: Variable, axis: int, reduction: str
) -> Variable:
    if x.dtype == bool and reduction != "none":
        counts, added = tools.tensor(x, np.int32), tools.tensor(updates, np.int32)
        return by_elements(counts, indices, added, axis, reduction) > 0
    wide, values = arithmetic.at_least_single(x), arithmetic.at_least_single(updates)
    how = None if reduction == "none" else reduction
    tools.require(reduction not in ("max", "min") or OPSET.get() >= 18, "the opset is 18 or later")
    result = onnx.ScatterElements(wide, indices, values, axis=axis, reduction=how)
    if reduction in ("max", "min") and tools.is_float(x):  # onnxruntime overlooks a NaN
        own, new = (onnx.Where(catalogue.math.isnan(one), one, 0) for one in (wide, values))
        result = result + by_elements(own, indices, new, axis, "add")
    return tools.tensor(result, x.dtype)


def scattered(x: Variable, indices: Variable, updates: Variable, reduction: str) -> Variable:
    rest = tools.sizes_of(x)[1:]
    shape = tools.option([catalogue.base.size(indices), *rest])
    positions = onnx.Expand(catalogue.base.reshape(indices, [-1] + [1] * len(rest)), shape)
    return by_elements(x, positions, catalogue.base.reshape(updates, shape), 0, reduction)


def at_coordinates(x: Variable, indices: Variable, updates: Variable, reduction: str) -> Variable:
    sizes, depth = tools.sizes_of(x), tools.known(catalogue.base.size_at(indices, -1))
    if depth is None:
        depth = len(sizes) + tools.rank_of(indices) - 1 - tools.rank_of(updates)
    strides = tools.vector([tools.product(sizes[at + 1 : depth]) for at in range(depth)])
    positions = catalogue.math.reduce_sum(tools.tensor(indices, np.int64) * strides, -1)
    rows = catalogue.base.reshape(x, tools.option([tools.product(sizes[:depth]), *sizes[depth:]]))
    return catalogue.base.reshape_as(scattered(rows, positions, updates, reduction), x)


def segments(x: Variable, ids: Variable, count: Any, value: Any) -> Variable:
    """A row of `value` for each segment. By default they reach to the greatest id."""
    count = catalogue.math.reduce_max(tools.vector([ids, -1])) + 1 if count is None else count
    shape = tools.option([count, *tools.sizes_of(x)[1:]])
    return catalogue.base.broadcast_to(tools.tensor(value, x.dtype), shape)


def combined(x: Variable, ids: Variable, count: Any, reduction: str, start: Any) -> Variable:
    return scattered(segments(x, ids, count, start), ids, x, reduction)


def extremes(x: Variable, ids: Variable, count: Any, reduction: str, if_empty: Any) -> Variable:
    """Each segment starts as one of its own rows."""
    return scattered(combined(x, ids, count, "none", if_empty), ids, x, reduction)
