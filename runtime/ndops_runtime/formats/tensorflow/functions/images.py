"""Choosing among boxes, resampling by a kernel, and warping."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from ....ir import control_flow
from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ...conversion import tools


def _with_count(found: Sequence[Variable], count: Variable, is_padded: bool) -> list[Variable]:
    """The vectors, with zeros up to `count` if they are padded, then their own length."""
    length = tools.tensor(catalogue.base.size(found[0]), np.int32)
    if is_padded:
        paddings = catalogue.base.reshape(tools.vector([0, count - length]), (1, 2))
        found = [catalogue.nn.pad(vector, paddings) for vector in found]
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
    base = catalogue.base
    kept = base.argwhere(scores > (-np.inf if score_threshold is None else score_threshold))[:, 0]
    picks = catalogue.image.non_max_suppression(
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
    found = control_flow.loose_loop(tools.program(), starts, trip).outputs[2:]
    return _with_count(found, count, pad_to_max_output_size)


def _lanczos(radius: int) -> Callable[[Variable], Variable]:
    def kernel(x: Variable) -> Variable:
        turn = np.pi * catalogue.math.maximum(x, 1e-3)
        sincs = (
            radius * catalogue.math.sin(turn) * catalogue.math.sin(turn / radius) / (turn * turn)
        )
        return catalogue.base.select(x <= 1e-3, 1.0, catalogue.base.select(x > radius, 0.0, sincs))

    return kernel


def _cubic(near: Sequence[float], far: Sequence[float]) -> Callable[[Variable], Variable]:
    """By its coefficients below a distance of 1, and from there to 2."""

    def kernel(x: Variable) -> Variable:
        inner, outer = (((a * x + b) * x + c) * x + d for a, b, c, d in (near, far))
        return catalogue.base.select(x < 1, inner, catalogue.base.select(x < 2, outer, 0.0))

    return kernel


_KERNELS: dict[str, Callable[[Variable], Variable]] = {
    "box": lambda x: (1 + catalogue.math.sign(0.5 - x)) / 2,
    "gaussian": lambda x: catalogue.base.select(x < 1.5, catalogue.math.exp(-2 * x * x), 0.0),
    "keyscubic": _cubic((1.5, -2.5, 0, 1), (-0.5, 2.5, -4, 2)),
    "lanczos1": _lanczos(1),
    "lanczos3": _lanczos(3),
    "lanczos5": _lanczos(5),
    "mitchellcubic": _cubic((7 / 6, -2, 0, 8 / 9), (-7 / 18, 2, -10 / 3, 16 / 9)),
    "triangle": lambda x: catalogue.math.maximum(1 - x, 0),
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
    base, math = catalogue.base, catalogue.math
    x = base.permute(tools.tensor(x, np.float32), (0, 3, 1, 2))
    for at in (0, 1):
        length, step = base.size_at(x, 2), 1 / scale[at]
        old, new = (
            tools.built(catalogue.ops.Range(0, tools.scalar(count), dtype=np.float32)) + 0.5
            for count in (length, size[at])
        )
        centers = new * step - step * translation[at]
        width = math.maximum(step, 1) if antialias else 1.0
        weights = _KERNELS[kernel_type](abs(old[:, None] - centers) * (1 / width))
        weights *= tools.tensor((centers >= 0) & (centers <= length), np.float32)
        shares = math.divide_no_nan(weights, math.reduce_sum(weights, 0))
        x = catalogue.linalg.matmul(x, shares, transpose_x=True)
    return base.permute(x, (0, 2, 3, 1))


def _brought_inside(place: Variable, size: Variable, fill_mode: str) -> Variable:
    math, length = catalogue.math, tools.tensor(size, np.float32)
    if fill_mode == "CONSTANT":
        return place
    if fill_mode == "REFLECT":
        place %= 2 * length
        place = catalogue.base.select(place < length, place, 2 * length - place - 1)
    if fill_mode == "WRAP":
        turns = math.floor(math.divide_no_nan(abs(place), length - 1))
        lowered = catalogue.base.select(place > length - 1, place - length * turns, place)
        place = catalogue.base.select(place < 0, place + length * (turns + 1), lowered)
    return math.minimum(math.maximum(place, 0), length - 1)


def _neighbors(place: Variable, interpolation: str) -> list[tuple[Variable, Variable]]:
    """The pixels along one axis that have a share in a place, each with its share."""
    if interpolation == "NEAREST":
        nearest = catalogue.math.sign(place) * catalogue.math.floor(abs(place) + 0.5)
        return [(nearest, catalogue.base.ones_like(place))]
    low = catalogue.math.floor(place)
    return [(low, low + 1 - place), (low + 1, place - low)]


def projected(
    x: Variable,
    transforms: Variable,
    size: Variable,
    fill_value: Variable | None,
    interpolation: str,
    fill_mode: str,
) -> Variable:
    """Eight numbers for each image, or for all, say where in it each new pixel is taken from."""
    base, wide = catalogue.base, np.float64 if x.dtype == np.float64 else np.float32
    count, height, width, channels = (base.size_at(x, at) for at in range(4))
    rows, columns = (base.range(size[at], dtype=np.float32) for at in (0, 1))
    across, down, depth = (
        base.reshape(transforms[:, at], (-1, 1, 1)) * columns
        + base.reshape(transforms[:, at + 1], (-1, 1, 1)) * rows[:, None]
        + (base.reshape(transforms[:, at + 2], (-1, 1, 1)) if at < 6 else 1)
        for at in (0, 3, 6)
    )
    sources = (
        _neighbors(_brought_inside(place, length, fill_mode), interpolation)
        for place, length in (
            (catalogue.math.divide_no_nan(down, depth), height),
            (catalogue.math.divide_no_nan(across, depth), width),
        )
    )
    pixels = base.reshape(tools.tensor(x, wide), tools.option([-1, channels]))
    fill = tools.tensor(tools.tensor(0 if fill_value is None else fill_value, x.dtype), wide)
    starts, parts = base.reshape(base.range(count) * height, (-1, 1, 1)), []
    for (row, row_share), (column, column_share) in itertools.product(*sources):
        is_inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        is_inside &= catalogue.math.not_equals(depth, 0)
        first, second = (base.cast(base.select(is_inside, at, 0), np.int64) for at in (row, column))
        taken = base.gather(pixels, (starts + first) * width + second)
        share = (row_share * column_share)[..., None]
        parts.append(share * base.select(is_inside[..., None], taken, fill))
    return tools.tensor(sum(parts[1:], parts[0]), x.dtype)
