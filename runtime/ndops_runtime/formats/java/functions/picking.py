"""Rankings and scatters."""

from __future__ import annotations

from typing import Any

from ....core.stock import stock
from ....core.variable import Variable
from ...importing import tools
from .common import plain
from .indexing import counted, flat_indices, shaped

_MOST_PICKS = 64
"""Each pick takes a dozen nodes."""


def top_k(x: Variable, k: Any, sorted: bool) -> list[Variable]:
    """Java gives equal elements one index, so the greatest of the rest is picked in turn."""
    if not sorted or plain(k) > _MOST_PICKS:
        tools.refuse("it gives equal elements one index")
    positions = counted(tools.sizes_of(x)[-1])
    scores = stock.base.stop_gradient(x)
    lowest = stock.math.reduce_min(scores, -1, keepdims=True)
    is_left = stock.base.ones_like(scores, dtype=bool)
    values, indices = [], []
    for _ in range(plain(k)):
        peak = stock.math.reduce_max(stock.base.select(is_left, scores, lowest), -1, keepdims=True)
        is_peak = stock.math.equals(scores, peak) & is_left
        indices.append(stock.math.argmax(tools.tensor(is_peak, "int32"), -1, keepdims=True))
        is_pick = stock.math.equals(positions, indices[-1])
        values.append(stock.math.reduce_sum(stock.base.select(is_pick, x, 0), -1, keepdims=True))
        is_left &= ~is_pick
    return [stock.base.concat(values, -1), stock.base.concat(indices, -1)]


def scatter_nd(x: Variable, indices: Variable, updates: Variable, replaces: bool) -> Variable:
    """Java has a gradient only for a sum into rows, by a vector of indices."""
    rows, flat = flat_indices(x, indices)
    count, *others = tools.sizes_of(rows)
    rows = shaped(rows, [count, tools.product(others)])
    flat = stock.base.reshape(flat, (-1,))
    updates = shaped(updates, [tools.sizes_of(flat)[0], tools.sizes_of(rows)[1]])
    if replaces:
        order = counted(tools.sizes_of(flat)[0])
        is_later = stock.math.equals(flat[:, None], flat) & (order[:, None] < order)
        is_hit = stock.math.equals(counted(tools.sizes_of(rows)[0])[:, None], flat)
        updates = stock.base.select(stock.math.any(is_later, 1, keepdims=True), 0, updates)
        rows = stock.base.select(stock.math.any(is_hit, 1, keepdims=True), 0, rows)
    return shaped(stock.base.scatter_add(rows, flat, updates), tools.sizes_of(x))
