"""Loops, for what the catalogue lacks or computes by another convention."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....ir import control_flow
from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ...conversion import tools


def householder_qr(x: Variable, full_matrices: bool) -> list[Variable]:
    """QR by Householder's reflections, on which the signs of TensorFlow's factors rest."""
    base, math, linalg = catalogue.base, catalogue.math, catalogue.linalg
    height = base.size_at(x, -2)
    count, rows = math.minimum(height, base.size_at(x, -1)), base.range(height)[:, None]

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        at, q, r = variables
        column, is_pivot = base.gather(r, at[None], -1), math.equals(rows, at)
        below, pivot = base.select(rows > at, column, 0), base.gather(column, at[None], -2)
        rest = math.reduce_sum(below * below, -2, keepdims=True)
        length = math.sqrt(pivot * pivot + rest)
        lead = pivot + base.select(pivot < 0, -length, length)
        normal = base.select(is_pivot, lead, below)
        scaled = normal * base.select(rest > 0, math.divide_no_nan(2, lead * lead + rest), 0)
        return [
            at < count,
            at + 1,
            q - linalg.matmul(q @ normal, scaled, transpose_y=True),
            r - scaled @ linalg.matmul(normal, r, transpose_x=True),
        ]

    zeros = base.zeros_like(linalg.matmul(x, x, transpose_y=True))
    identity = zeros + tools.tensor(math.equals(rows, rows[:, 0]), x.dtype)
    _, q, r = control_flow.loose_loop(
        tools.program(), [base.zeros_like(count), identity, x], trip
    ).outputs
    kept = base.range(height if full_matrices else count)
    return [base.gather(q, kept, -1), base.gather(linalg.band_part(r, 0, -1), kept, -2)]


def soft_non_max_suppression(
    boxes: Variable,
    scores: Variable,
    count: Variable,
    iou_threshold: Variable,
    score_threshold: Variable,
    sigma: Variable,
) -> Sequence[Variable]:
    """The picked boxes' indices and scores.

    With a sigma above 0, each pick lowers the scores of the boxes that it overlaps.
    """
    base, math = catalogue.base, catalogue.math
    corners = base.reshape(tools.tensor(boxes, np.float32), (-1, 2, 2))
    low, high = math.reduce_min(corners, 1), math.reduce_max(corners, 1)
    areas = math.reduce_prod(high - low, 1)
    numbers = base.range(base.size(scores), dtype=np.int32)

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        left, is_open, indices, picked = variables
        best = math.argmax(base.select(is_open, left, -np.inf), dtype=np.int32)
        sides = math.minimum(high, high[best]) - math.maximum(low, low[best])
        shared = math.reduce_prod(math.maximum(sides, 0), 1)
        overlaps = math.divide_no_nan(shared, areas + areas[best] - shared)
        overlaps = tools.tensor(overlaps, scores.dtype)
        lowered = left * math.exp(math.divide_no_nan(-0.5, sigma) * overlaps * overlaps)
        is_clear = ((sigma > 0) | (overlaps <= iou_threshold)) & math.not_equals(numbers, best)
        return [
            math.any(is_open) & (base.size(indices) < count),
            lowered,
            is_open & is_clear & (lowered > score_threshold),
            base.concat([indices, best[None]]),
            base.concat([picked, left[best][None]]),
        ]

    starts = [scores, scores > score_threshold, numbers[:0], scores[:0]]
    return control_flow.loose_loop(tools.program(), starts, trip).outputs[2:]
