"""The form of top_k."""

from __future__ import annotations

from typing import Any

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools

_MOST_PICKS = 64
"""Each pick takes a dozen nodes."""


def by_repeated_maximum(x: Variable, k: Any, sorted: bool) -> list[Variable]:
    """Pick the maximum `k` times, because Java's top_k gives equal elements the same index."""
    if not sorted or tools.constant(k) > _MOST_PICKS:
        tools.refuse("it gives equal elements one index")
    positions = tools.steps(tools.sizes_of(x)[-1])
    scores = catalogue.base.stop_gradient(x)
    lowest = catalogue.math.reduce_min(scores, -1, keepdims=True)
    is_left = catalogue.base.ones_like(scores, dtype=bool)
    values, indices = [], []
    for _ in range(tools.constant(k)):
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
