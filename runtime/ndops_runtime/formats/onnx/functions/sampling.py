"""Ops that read images between their pixels. Gradients reach the positions too."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....core.stock import stock
from ....core.variable import Variable
from ....kernels.image.interpolating import cubic_weights
from ...importing import tools
from . import windows


class Tap(NamedTuple):
    """Along one axis: a pixel that each point reads, as a whole float, and its weight."""

    pixels: Variable
    weights: Variable


def _taps(positions: Variable, mode: str = "linear") -> list[Tap]:
    if mode == "nearest":
        return [Tap(stock.math.rint(positions), stock.base.ones_like(positions))]
    below = stock.math.floor(positions)
    rest = positions - below
    if mode == "linear":
        return [Tap(below, 1 - rest), Tap(below + 1, rest)]
    distances = (1 + rest, rest, 1 - rest, 2 - rest)
    return [Tap(below + at, cubic_weights(gap, -0.75)) for at, gap in enumerate(distances, -1)]


def _masked(tap: Tap, is_inside: Variable) -> Tap:
    return tap._replace(weights=stock.base.select(is_inside, tap.weights, 0))


def _zero_outside(taps: Sequence[Tap], size: Variable) -> list[Tap]:
    return [_masked(tap, (tap.pixels >= 0) & (tap.pixels < size)) for tap in taps]


def _terms(X: Variable, images: Variable, taps: Sequence[Sequence[Tap]]) -> Iterator[Variable]:
    """A weighted pixel for each choice of one tap on each axis, as (*points, channels).

    The points are what `images` and the taps broadcast to. Beyond the edge, the edge repeats.
    """
    math, (_, channels, *sizes) = stock.math, tools.sizes_of(X)
    rows = stock.base.reshape(tools.moved_axis(X, 1, -1), tools.option([-1, channels]))

    def place(tap: Tap, size: Any) -> Variable:
        held = math.minimum(math.maximum(tap.pixels, 0), tools.tensor(size, tap.pixels.dtype) - 1)
        return tools.tensor(held, np.int64)

    placed = [
        [(place(tap, size), tap.weights) for tap in own]
        for own, size in zip(taps, sizes, strict=True)
    ]
    for chosen in itertools.product(*placed):
        flat = images
        for (pixels, _), size in zip(chosen, sizes, strict=True):
            flat = flat * size + pixels
        weights = tools.product(weights for _, weights in chosen)
        yield stock.base.gather(rows, flat) * tools.tensor(weights, X.dtype)[..., None]


def _total(terms: Iterator[Variable]) -> Variable:
    return functools.reduce(operator.add, terms)


def _along(values: Variable, axis: int, rank: int) -> Variable:
    """A vector, laid along one of `rank` axes."""
    return values[(slice(None), *[None] * (rank - 1 - axis))]


def _precise(positions: Variable) -> Variable:
    return positions if positions.dtype == np.float64 else tools.tensor(positions, np.float32)


def grid_sample(
    X: Variable, grid: Variable, align_corners: bool, mode: str, padding_mode: str
) -> Variable:
    batch, _, *sizes = tools.sizes_of(X)
    tools.require(tools.rank_of(grid) == X.ndim, "grid has as many axes as X")
    tools.require((grid.shape or ())[-1] in (None, len(sizes)), "grid has a number for each axis")
    grid, taps = _precise(grid), []
    for axis, size in enumerate(tools.tensor(size, grid.dtype) for size in sizes):
        shifted = grid[..., len(sizes) - 1 - axis] + 1
        positions = shifted / 2 * (size - 1) if align_corners else (shifted * size - 1) / 2
        if padding_mode == "reflection":
            positions = _reflected(positions, size, align_corners)
        own = _taps(positions, mode)
        if padding_mode == "reflection":
            own = [Tap(_reflected(pixels, size, align_corners), weights) for pixels, weights in own]
        taps.append(_zero_outside(own, size) if padding_mode == "zeros" else own)
    images = _along(tools.steps(batch), 0, len(sizes) + 1)
    return tools.moved_axis(_total(_terms(X, images, taps)), -1, 1)


def _reflected(positions: Variable, size: Variable, align_corners: bool) -> Variable:
    """Mirrored at the centres of the outer pixels, or else at their edges."""
    margin, span = (0, stock.math.maximum(size - 1, 1)) if align_corners else (0.5, size)
    within = stock.math.floormod(positions + margin, 2 * span)
    return stock.base.select(within > span, 2 * span - within, within) - margin


def roi_align(
    X: Variable,
    rois: Variable,
    batch_indices: Variable,
    bins: list[int],
    sampling_ratio: int,
    mode: str,
    is_shifted: bool,
) -> Variable:
    """The points have the axes (region, row, its sample, column, its sample).

    Every region has as many as the largest needs, and its own count of them has weight.
    """
    math, base, rois = stock.math, stock.base, _precise(rois)
    taps: list[list[Tap]] = []
    counts, is_used = [], []
    for axis, size in enumerate(tools.tensor(size, rois.dtype) for size in tools.sizes_of(X)[2:]):
        start, end = (_along(rois[:, at - axis], 0, 5) for at in (1, 3))
        extent = end - start if is_shifted else math.maximum(end - start, 1)
        step, most = extent / bins[axis], sampling_ratio
        count: Any = tools.tensor(sampling_ratio, rois.dtype)
        if sampling_ratio <= 0:
            count = math.maximum(math.ceil(step), 0)
            most = base.cast(math.reduce_max(base.concat([base.reshape(count, -1), [1]])), np.int64)
        cells = _along(tools.steps(bins[axis], rois.dtype), 1 + 2 * axis, 5)
        samples = _along(tools.steps(most, rois.dtype), 2 + 2 * axis, 5)
        counts.append(math.maximum(count, 1))
        positions = start - is_shifted / 2 + cells * step + (samples + 0.5) * step / counts[-1]
        is_inside = (positions >= -1) & (positions <= size) & (samples < count)
        held = math.minimum(math.maximum(positions, 0), size - 1)
        taps.append([_masked(tap, is_inside) for tap in _taps(held)])
        is_used.append(samples < counts[-1])
    terms = _terms(X, _along(tools.tensor(batch_indices, np.int64), 0, 5), taps)
    if mode == "max":  # of the weighted pixels, not of their sums
        largest = functools.reduce(math.maximum, terms)
        pooled = math.reduce_max(
            tools.where(
                (is_used[0] & is_used[1])[..., None], largest, tools.tensor(-np.inf, X.dtype)
            ),
            (2, 4),
        )
    else:
        shares = tools.tensor(1 / (counts[0] * counts[1]), X.dtype)[..., None]
        pooled = math.reduce_sum(_total(terms) * shares, (2, 4))
    return tools.moved_axis(pooled, -1, 1)


def deformed_convolution(
    X: Variable,
    W: Variable,
    offset: Variable,
    B: Variable | None,
    mask: Variable | None,
    group: int,
    offset_group: int,
    kernel_shape: list[int] | None,
    **window: Any,
) -> Variable:
    """Each tap's samples become channels, which a pointwise convolution mixes."""
    base, (batch, channels, *sizes) = stock.base, tools.sizes_of(X)
    filters, _, *kernel = tools.sizes_of(W)
    windows.check_kernel(W, kernel_shape)
    rank, counts, area = len(sizes), tools.sizes_of(offset)[2:], tools.product(kernel)
    lots = batch * offset_group
    shifts = base.reshape(_precise(offset), tools.option([lots, area, rank, *counts]))
    shifts = base.unstack(shifts, axis=2)
    taps = []
    for axis, places in enumerate(windows.tap_places(kernel, counts, **window)):
        positions = tools.tensor(places, shifts[axis].dtype) + shifts[axis]
        taps.append(_zero_outside(_taps(positions), tools.tensor(sizes[axis], positions.dtype)))
    parts = base.reshape(X, tools.option([lots, channels // offset_group, *sizes]))
    samples = _total(_terms(parts, _along(tools.steps(lots), 0, rank + 2), taps))
    if mask is not None:
        samples = samples * base.reshape(mask, tools.option([lots, area, *counts, 1]))
    shape = tools.option([batch, channels * area, *counts])
    columns = base.reshape(tools.moved_axis(samples, -1, 1), shape)
    mixing = base.reshape(W, tools.option([filters, -1, *[1] * rank]))
    return stock.cnn.conv_nd(columns, mixing, B, groups=group)
