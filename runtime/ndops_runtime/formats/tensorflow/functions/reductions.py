"""Reductions and sets."""

from __future__ import annotations

import numpy as np
from numpy.typing import DTypeLike

from ....ir import control_flow
from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ....values.types import DType
from ...conversion import tools


def mean(x: Variable, axis: Variable, keep_dims: bool) -> Variable:
    """A mean of integers is rounded toward zero."""
    if tools.is_float(x):
        return catalogue.math.reduce_mean(x, tools.option(axis), keepdims=keep_dims)
    sums = catalogue.math.reduce_sum(
        tools.tensor(x, np.int64), tools.option(axis), keepdims=keep_dims
    )
    count = catalogue.base.size(x) // catalogue.math.maximum(catalogue.base.size(sums), 1)
    return tools.tensor(catalogue.math.divide(sums, catalogue.math.maximum(count, 1)), x.dtype)


def top(x: Variable, k: Variable | int, index_type: DTypeLike) -> list[Variable]:
    """TopKV2. Unlike ND4J's top_k, it allows `k` to be 0."""
    base, count = catalogue.base, tools.scalar(k)
    if isinstance(count, int) and count > 0:
        values, places = catalogue.nn.top_k(x, count)
        return [values, tools.tensor(places, index_type)]

    def nothing() -> list[Variable]:
        return [x[..., :0], base.zeros_like(x[..., :0], dtype=np.int64)]

    if isinstance(count, int):
        values, places = nothing()
    else:
        values, places = control_flow.cond(
            tools.program(),
            catalogue.math.equals(count, 0),
            nothing,
            lambda: catalogue.nn.top_k(x, count),
        )
    return [values, tools.tensor(places, index_type)]


def distinct(x: Variable, axis: Variable | None, out_idx: DType) -> list[Variable]:
    """Values, or slices along an axis, in the order in which they first occur."""
    axes = tools.constant(axis)
    if not axes or x.ndim == 1:
        values, places, counts = catalogue.math.unique_with_counts(x)
    else:
        values, _, places, counts = catalogue.math.unique_slices(x, axis=axes[0], sorted=False)
    return [values, tools.tensor(places, out_idx), tools.tensor(counts, out_idx)]


def amounts(x: Variable, weights: Variable) -> Variable:
    """What each element adds to its bin: its weight, or 1 if there are no weights."""
    base = catalogue.base
    count = base.select(base.size(weights) > 0, 0, base.size(x))
    ones = base.broadcast_to(tools.tensor(1, weights.dtype), tools.option([count]))
    return base.concat([base.reshape(weights, (-1,)), ones])


def is_in_top(predictions: Variable, targets: Variable, k: Variable | int) -> Variable:
    """InTopK. Ties count as inside. A row that is not finite, or has no such class, is outside."""
    base, math = catalogue.base, catalogue.math
    is_target = math.equals(
        base.expand_dims(targets, 1), base.range(base.size_at(predictions, 1), dtype=targets.dtype)
    )
    scores = math.reduce_sum(base.select(is_target, predictions, 0), 1, keepdims=True)
    is_usable = math.any(is_target, 1) & math.all(math.isfinite(predictions), 1)
    return is_usable & (math.count_nonzero(predictions > scores, 1) < k)
