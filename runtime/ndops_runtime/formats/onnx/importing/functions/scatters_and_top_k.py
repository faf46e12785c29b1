"""ScatterElements and TopK."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools


def scatter(
    data: Variable, indices: Variable, updates: Variable, axis: int, reduction: Any
) -> Variable:
    """In a mean, the element of `data` counts as one more update. Integers are rounded down."""
    if reduction != "mean":
        return catalogue.base.scatter_elements(
            data, indices, updates, axis=axis, reduction=reduction
        )
    base, wide = catalogue.base, np.float64 if tools.is_float(data) else np.int64
    terms = tools.tensor(data, wide), tools.tensor(updates, wide)
    sums, counts = (
        base.scatter_elements(start, indices, added, axis=axis, reduction="add")
        for start, added in (terms, map(base.ones_like, terms))
    )
    return tools.tensor(sums / counts if tools.is_float(data) else sums // counts, data.dtype)


def top(X: Variable, k: int | Variable, axis: int, largest: bool) -> list[Variable]:
    if largest and isinstance(k, int) and k > 0:  # ND4J has an op for that
        found = catalogue.nn.top_k(tools.moved_axis(X, axis, -1), k)
        return [tools.moved_axis(part, -1, axis) for part in found]
    if isinstance(k, int) and k < 0:
        tools.refuse(f"k must not be negative, and is {k}")
    order = catalogue.math.argsort(X, axis=axis, descending=largest)
    counts = tools.sizes_of(X)
    counts[axis] = k
    indices = catalogue.base.slice(order, [0] * len(counts), tools.option(counts))
    return [catalogue.base.gather_elements(X, indices, axis=axis), indices]
