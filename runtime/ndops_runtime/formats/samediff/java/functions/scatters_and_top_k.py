"""Forms of top_k and of the scatters that take coordinates."""

from __future__ import annotations

from typing import Any

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools
from .calls import plain
from .indexing import flat_indices, shaped

_MOST_PICKS = 64
"""Each pick takes a dozen nodes."""


def top_k(x: Variable, k: Any, sorted: bool) -> list[Variable]:
    """Pick the maximum `k` times, because Java's top_k gives equal elements the same index."""
    if not sorted or plain(k) > _MOST_PICKS:
        tools.refuse("it gives equal elements one index")
    positions = tools.steps(tools.sizes_of(x)[-1])
    scores = catalogue.base.stop_gradient(x)
    lowest = catalogue.math.reduce_min(scores, -1, keepdims=True)
    is_left = catalogue.base.ones_like(scores, dtype=bool)
    values, indices = [], []
    for _ in range(plain(k)):
        peak = catalogue.math.reduce_max(
            catalogue.base.select(is_left, scores, lowest), -1, keepdims=True
        )
        is_peak = catalogue.math.equals(scores, peak) & is_left
        indices.append(catalogue.math.argmax(tools.tensor(is_peak, "int32"), -1, keepdims=True))
        is_pick = catalogue.math.equals(positions, indices[-1])
        values.append(
            catalogue.math.reduce_sum(catalogue.base.select(is_pick, x, 0), -1, keepdims=True)
        )
        is_left &= ~is_pick
    return [catalogue.base.concat(values, -1), catalogue.base.concat(indices, -1)]


def scatter_nd(x: Variable, indices: Variable, updates: Variable, replaces: bool) -> Variable:
    """Java has a gradient only for a sum into rows, by a vector of indices."""
    rows, flat = flat_indices(x, indices)
    count, *others = tools.sizes_of(rows)
    rows = shaped(rows, [count, tools.product(others)])
    flat = catalogue.base.reshape(flat, (-1,))
    updates = shaped(updates, [tools.sizes_of(flat)[0], tools.sizes_of(rows)[1]])
    if replaces:
        order = tools.steps(tools.sizes_of(flat)[0])
        is_later = catalogue.math.equals(flat[:, None], flat) & (order[:, None] < order)
        is_hit = catalogue.math.equals(tools.steps(tools.sizes_of(rows)[0])[:, None], flat)
        updates = catalogue.base.select(catalogue.math.any(is_later, 1, keepdims=True), 0, updates)
        rows = catalogue.base.select(catalogue.math.any(is_hit, 1, keepdims=True), 0, rows)
    return shaped(catalogue.base.scatter_add(rows, flat, updates), tools.sizes_of(x))
