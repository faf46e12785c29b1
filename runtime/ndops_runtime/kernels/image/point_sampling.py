"""Read images at positions between their pixels.

Everything is computed with the catalogue's ops, so the same code gives arrays to a kernel and nodes
to a definition.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...ops.catalogue import catalogue
from ...values.dtypes import FLOAT32, FLOAT64, INT64
from ...values.types import Array, DType
from ..arguments.checks import check_indices
from ..arguments.sizes import sizes_of, stack_sizes
from ..numerics.precision import in_float32
from .resize_nd import cubic_weights


class Tap(NamedTuple):
    """The pixel that each point reads along one axis, as a whole float, and its weight."""

    pixels: Any
    weights: Any


def taps_at(positions: Any, method: str = "linear") -> list[Tap]:
    if method == "nearest":
        return [Tap(catalogue.math.rint(positions), catalogue.base.ones_like(positions))]
    below = catalogue.math.floor(positions)
    rest = positions - below
    if method == "linear":
        return [Tap(below, 1 - rest), Tap(below + 1, rest)]
    distances = (1 + rest, rest, 1 - rest, 2 - rest)
    return [Tap(below + at, cubic_weights(gap, -0.75)) for at, gap in enumerate(distances, -1)]


def _zero_weights(tap: Tap, is_outside: Any) -> Tap:
    return tap._replace(weights=catalogue.base.select(is_outside, 0, tap.weights))


def zero_outside(taps: Sequence[Tap], size: Any) -> list[Tap]:
    return [_zero_weights(tap, (tap.pixels < 0) | (tap.pixels >= size)) for tap in taps]


def _terms(x: Any, images: Any, taps: Sequence[Sequence[Tap]]) -> Iterator[Any]:
    """A weighted pixel for each choice of one tap on each axis, as (*points, channels).

    The points are what `images` and the taps broadcast to. Beyond the edge, the edge repeats.
    """
    base, (batch, channels, *sizes) = catalogue.base, sizes_of(x)
    shape = stack_sizes([functools.reduce(operator.mul, sizes, batch), channels])
    rows = base.reshape(base.transpose(x, [0, *range(2, x.ndim), 1]), shape)

    def place(tap: Tap, size: Any) -> Any:
        inside = base.select(tap.pixels > 0, tap.pixels, 0)  # a NaN reads the first pixel
        return base.cast(catalogue.math.minimum(inside, base.cast(size, inside.dtype) - 1), INT64)

    placed = [
        [(place(tap, size), tap.weights) for tap in own]
        for own, size in zip(taps, sizes, strict=True)
    ]
    for chosen in itertools.product(*placed):
        flat = images
        for (pixels, _), size in zip(chosen, sizes, strict=True):
            flat = flat * size + pixels
        weights = functools.reduce(operator.mul, (weights for _, weights in chosen))
        yield base.gather(rows, flat) * weights.astype(x.dtype)[..., None]


def read_taps(x: Any, images: Any, taps: Sequence[Sequence[Tap]]) -> Any:
    return functools.reduce(operator.add, _terms(x, images, taps))


def _channels_first(x: Any) -> Any:
    return catalogue.base.transpose(x, [0, x.ndim - 1, *range(1, x.ndim - 1)])


def count_up_to(count: Any, dtype: DType = INT64) -> Any:
    return catalogue.base.range(0, count, dtype=INT64).astype(dtype)


def lay_along_axis(values: Any, axis: int, rank: int) -> Any:
    """A vector, laid along one of `rank` axes."""
    return values[(slice(None), *[None] * (rank - 1 - axis))]


def to_position_dtype(positions: Any) -> Any:
    return positions.astype(FLOAT64 if positions.dtype == FLOAT64 else FLOAT32)


def grid_sample_definition(
    x: Any, grid: Any, method: str, padding_mode: str, align_corners: bool
) -> Any:
    batch, _, *sizes = sizes_of(x)
    grid, taps = to_position_dtype(grid), []
    for axis, size in enumerate(catalogue.base.cast(size, grid.dtype) for size in sizes):
        shifted = grid[..., len(sizes) - 1 - axis] + 1
        positions = shifted / 2 * (size - 1) if align_corners else (shifted * size - 1) / 2
        if padding_mode == "reflection":
            positions = _reflect(positions, size, align_corners)
        own = taps_at(positions, method)
        if padding_mode == "reflection":
            own = [Tap(_reflect(pixels, size, align_corners), weights) for pixels, weights in own]
        taps.append(zero_outside(own, size) if padding_mode == "zeros" else own)
    return _channels_first(
        read_taps(x, lay_along_axis(count_up_to(batch), 0, len(sizes) + 1), taps)
    )


def _reflect(positions: Any, size: Any, align_corners: bool) -> Any:
    """Mirrored at the centres of the outer pixels, or else at their edges."""
    margin, span = (0, catalogue.math.maximum(size - 1, 1)) if align_corners else (0.5, size)
    within = catalogue.math.floormod(positions + margin, 2 * span)
    return catalogue.base.select(within > span, 2 * span - within, within) - margin


@in_float32
def grid_sample(x: Array, grid: Array, **options: Any) -> Array:
    return np.asarray(grid_sample_definition(x, grid, **options))


def roi_align_definition(
    x: Any,
    boxes: Any,
    box_indices: Any,
    height: int,
    width: int,
    spatial_scale: float,
    sampling_ratio: int,
    mode: str,
    half_pixel: bool,
) -> Any:
    """Sample each box at points with the axes (box, row, row's sample, column, column's sample).

    Every box gets as many samples as the largest box needs. Those beyond its own count weigh 0.
    """
    math, base, boxes = catalogue.math, catalogue.base, to_position_dtype(boxes) * spatial_scale
    taps: list[list[Tap]] = []
    counts, is_used, dtype = [], [], boxes.dtype
    for axis, bins in enumerate((height, width)):
        size = base.cast(sizes_of(x)[2 + axis], dtype)
        start, end = (lay_along_axis(boxes[:, at - axis], 0, 5) for at in (1, 3))
        step = (end - start if half_pixel else math.maximum(end - start, 1)) / base.cast(
            bins, dtype
        )
        count: Any = base.cast(sampling_ratio, dtype)
        most: Any = sampling_ratio
        if not sampling_ratio:
            count = math.maximum(math.ceil(step), 0)
            own = base.reshape(base.select(count > 1, count, 1), -1)  # also for a NaN
            most = base.cast(math.reduce_max(base.concat([own, [1]])), INT64)
        cells = lay_along_axis(count_up_to(bins, dtype), 1 + 2 * axis, 5)
        samples = lay_along_axis(count_up_to(most, dtype), 2 + 2 * axis, 5)
        counts.append(math.maximum(count, 1))
        positions = start - half_pixel / 2 + cells * step + (samples + 0.5) * step / counts[-1]
        is_outside = (positions < -1) | (positions > size) | (samples >= count)
        held = math.minimum(math.maximum(positions, 0), size - 1)
        taps.append([_zero_weights(tap, is_outside) for tap in taps_at(held)])
        is_used.append(samples < counts[-1])
    images = lay_along_axis(box_indices.astype(INT64), 0, 5)
    if mode == "max":  # of the weighted pixels, not of their sums
        largest = functools.reduce(math.maximum, _terms(x, images, taps))
        used = base.select((is_used[0] & is_used[1])[..., None], largest, -np.inf)
        return _channels_first(math.reduce_max(used, (2, 4)))
    shares = base.cast(1 / (counts[0] * counts[1]), x.dtype)[..., None]
    return _channels_first(math.reduce_sum(read_taps(x, images, taps) * shares, (2, 4)))


@in_float32
def roi_align(x: Array, boxes: Array, box_indices: Array, **options: Any) -> Array:
    check_indices(box_indices, len(x), "box_indices")
    return np.asarray(roi_align_definition(x, boxes, box_indices, **options))
