"""Choosing among boxes, and resampling by a kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ....core import flow
from ....core.stock import stock
from ....core.variable import Variable
from ...importing import tools


def _with_count(found: Sequence[Variable], count: Variable, is_padded: bool) -> list[Variable]:
    """The vectors, with zeros up to `count` if they are padded, then their own length."""
    length = tools.tensor(stock.base.size(found[0]), np.int32)
    if is_padded:
        paddings = stock.base.reshape(tools.vector([0, count - length]), (1, 2))
        found = [stock.nn.pad(vector, paddings) for vector in found]
    return [*found, length]


def suppressed(
    boxes: Variable,
    scores: Variable,
    count: Variable,
    iou_threshold: Variable | float,
    score_threshold: Variable | None = None,
    pad_to_max_output_size: bool = False,
) -> list[Variable]:
    """A score must pass its threshold, and an overlap may reach its own."""
    base = stock.base
    kept = base.argwhere(scores > (-np.inf if score_threshold is None else score_threshold))[:, 0]
    picks = stock.image.non_max_suppression(
        base.gather(boxes, kept),
        base.gather(scores, kept),
        tools.scalar(count),
        tools.scalar(iou_threshold),
    )
    indices = tools.tensor(base.gather(kept, picks), np.int32)
    return _with_count([indices], count, pad_to_max_output_size)


def softly_suppressed(
    boxes: Variable,
    scores: Variable,
    count: Variable,
    iou_threshold: Variable,
    score_threshold: Variable,
    sigma: Variable,
    pad_to_max_output_size: bool,
) -> list[Variable]:
    """With a sigma above 0, each pick lowers the scores of the boxes that it overlaps."""
    base, math = stock.base, stock.math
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
    found = flow.loose_loop(tools.program(), starts, trip).outputs[2:]
    return _with_count(found, count, pad_to_max_output_size)


def _lanczos(radius: int) -> Callable[[Variable], Variable]:
    def kernel(x: Variable) -> Variable:
        turn = np.pi * stock.math.maximum(x, 1e-3)
        sincs = radius * stock.math.sin(turn) * stock.math.sin(turn / radius) / (turn * turn)
        return stock.base.select(x <= 1e-3, 1.0, stock.base.select(x > radius, 0.0, sincs))

    return kernel


def _cubic(near: Sequence[float], far: Sequence[float]) -> Callable[[Variable], Variable]:
    """By its coefficients below a distance of 1, and from there to 2."""

    def kernel(x: Variable) -> Variable:
        inner, outer = (((a * x + b) * x + c) * x + d for a, b, c, d in (near, far))
        return stock.base.select(x < 1, inner, stock.base.select(x < 2, outer, 0.0))

    return kernel


_KERNELS: dict[str, Callable[[Variable], Variable]] = {
    "box": lambda x: (1 + stock.math.sign(0.5 - x)) / 2,
    "gaussian": lambda x: stock.base.select(x < 1.5, stock.math.exp(-2 * x * x), 0.0),
    "keyscubic": _cubic((1.5, -2.5, 0, 1), (-0.5, 2.5, -4, 2)),
    "lanczos1": _lanczos(1),
    "lanczos3": _lanczos(3),
    "lanczos5": _lanczos(5),
    "mitchellcubic": _cubic((7 / 6, -2, 0, 8 / 9), (-7 / 18, 2, -10 / 3, 16 / 9)),
    "triangle": lambda x: stock.math.maximum(1 - x, 0),
}
"""Each gives a pixel's weight by its distance."""


def resampled(
    x: Variable,
    size: Variable,
    scale: Variable,
    translation: Variable,
    antialias: bool,
    kernel_type: str,
) -> Variable:
    """Along each axis, a product with the matrix of every pixel's weight in every new one."""
    base, math = stock.base, stock.math
    x = base.permute(tools.tensor(x, np.float32), (0, 3, 1, 2))
    for at in (0, 1):
        length, step = base.size_at(x, 2), 1 / scale[at]
        old, new = (
            tools.built(stock.ops.Range(0, tools.scalar(count), dtype=np.float32)) + 0.5
            for count in (length, size[at])
        )
        centers = new * step - step * translation[at]
        width = math.maximum(step, 1) if antialias else 1.0
        weights = _KERNELS[kernel_type](abs(old[:, None] - centers) * (1 / width))
        weights *= tools.tensor((centers >= 0) & (centers <= length), np.float32)
        shares = math.divide_no_nan(weights, math.reduce_sum(weights, 0))
        x = stock.linalg.matmul(x, shares, transpose_x=True)
    return base.permute(x, (0, 2, 3, 1))
