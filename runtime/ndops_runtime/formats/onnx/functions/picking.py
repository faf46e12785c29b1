"""Ops that pick elements by index, by rank or by value."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....core.stock import stock
from ....core.variable import Variable
from ...importing import loops, tools


def scatter(
    data: Variable, indices: Variable, updates: Variable, axis: int, reduction: Any
) -> Variable:
    """In a mean, what is there counts as one more update. One of integers is rounded down."""
    if reduction != "mean":
        return stock.base.scatter_elements(data, indices, updates, axis=axis, reduction=reduction)
    base, wide = stock.base, np.float64 if tools.is_float(data) else np.int64
    terms = tools.tensor(data, wide), tools.tensor(updates, wide)
    sums, counts = (
        base.scatter_elements(start, indices, added, axis=axis, reduction="add")
        for start, added in (terms, map(base.ones_like, terms))
    )
    return tools.tensor(sums / counts if tools.is_float(data) else sums // counts, data.dtype)


def top(X: Variable, k: int | Variable, axis: int, largest: bool) -> list[Variable]:
    if largest and isinstance(k, int) and k > 0:  # ND4J has an op for that
        found = stock.nn.top_k(tools.moved_axis(X, axis, -1), k)
        return [tools.moved_axis(part, -1, axis) for part in found]
    if isinstance(k, int) and k < 0:
        tools.refuse(f"k must not be negative, and is {k}")
    order = stock.math.argsort(X, axis=axis, descending=largest)
    counts = tools.sizes_of(X)
    counts[axis] = k
    indices = stock.base.slice(order, [0] * len(counts), tools.option(counts))
    return [stock.base.gather_elements(X, indices, axis=axis), indices]


def non_max_suppression(
    boxes: Variable,
    scores: Variable,
    most: Variable | None,
    iou_threshold: Variable | None,
    score_threshold: Variable | None,
    center_point_box: bool,
) -> Variable:
    """A row (image, class, box) for each box that is kept. One trip does one class of one image."""
    base, (batch, classes, _) = stock.base, tools.sizes_of(scores)
    if center_point_box:
        centres, halves = boxes[..., :2], boxes[..., 2:] / 2
        boxes = base.concat([centres - halves, centres + halves], 2)
    limit = 0 if most is None else tools.scalar(stock.math.maximum(most, 0))
    overlap = 0.0 if iou_threshold is None else tools.scalar(iou_threshold)
    least = -np.inf if score_threshold is None else tools.scalar(score_threshold)

    def with_next(trip: Variable, found: Sequence[Variable]) -> list[Variable]:
        image, label = trip // classes, trip % classes
        own = base.gather(base.gather(scores, image), label)
        kept = stock.image.non_max_suppression(
            base.gather(boxes, image), own, limit, overlap, least
        )
        if score_threshold is not None:  # a score must exceed it, where ND4J's need only reach it
            passing = stock.math.count_nonzero(base.gather(own, kept) > least)
            kept = base.slice(kept, [0], tools.option([passing]))
        kept = tools.tensor(kept, np.int64)
        zeros = base.zeros_like(kept)
        return [base.concat([found[0], base.stack([zeros + image, zeros + label, kept], axis=1)])]

    none = tools.tensor(np.zeros((0, 3), np.int64))
    return loops.repeated(tools.tensor(batch * classes, np.int64), [none], with_next)[0]
