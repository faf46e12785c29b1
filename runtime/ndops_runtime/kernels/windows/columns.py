"""Windows as the columns of a matrix (im2col), a cache-sized block at a time."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from ...values.types import Array, DType
from ..arguments.sizes import check_growth
from .layouts import allocate, is_channels_last, to_channels_last
from .slides import Ints, Slices, Slides, kernel_shape, taps, window_counts

_LONG_ROW = 24
_View = tuple[Ints, int, Ints]
"""A shape, an offset and strides."""


class Block(NamedTuple):
    """Some whole samples, or some rows of windows in one sample."""

    samples: slice
    rows: slice
    slides: Slides

    @property
    def region(self) -> Slices:
        """Picks the block from data that has one position for each window."""
        return self.samples, slice(None), self.rows


def blocks(batch: int, slides: Slides, limit: int) -> list[Block]:
    """Blocks of about `limit` windows, but at least a row. None is larger than the first."""
    counts = window_counts(slides)
    samples = max(1, limit // math.prod(counts))
    parts = -(-counts[0] // max(1, limit // math.prod(counts[1:])))
    rows = -(-counts[0] // parts)
    cuts = [(start, min(start + rows, counts[0])) for start in range(0, counts[0], rows)]
    bands = [(slice(*cut), (slides[0].part(*cut), *slides[1:])) for cut in cuts]
    firsts = range(0, batch, samples)
    return [Block(slice(first, first + samples), *band) for first in firsts for band in bands]


def patches(x: Array, slides: Slides, fill: float = 0, channels_last: bool = False) -> Array:
    """Every window, as a read-only view of shape (batch, channels, *kernel, *windows)."""
    source, inside, view = frame(x.shape[:2], x.dtype, slides, fill, channels_last)
    inside[...] = x[source]
    return view


def frame(
    lead: Ints, dtype: DType, slides: Slides, fill: float, channels_last: bool
) -> tuple[Slices, Array, Array]:
    """A buffer for just what the windows cover, with its padding filled. `lead` is its first axes.

    It gives the part of an input to copy, the place for that part, and the view of `patches`.
    """
    source, size, inside, windows = _placement(lead, dtype, slides, channels_last)
    buffer = np.empty(size, dtype)
    if math.prod(inside[0]) < size:
        buffer.fill(fill)
    view: Array = np.ndarray(windows[0], dtype, buffer, *windows[1:])
    view.setflags(write=False)
    return source, np.ndarray(inside[0], dtype, buffer, *inside[1:]), view


@functools.lru_cache(1024)
def _placement(
    lead: Ints, dtype: DType, slides: Slides, channels_last: bool
) -> tuple[Slices, int, _View, _View]:
    """Work out the part to copy, the buffer's size and the two views that `frame` makes of it."""
    source, target = [slice(None)] * 2, [slice(None)] * 2
    for slide in slides:
        check_growth(slide.size, slide.reach, "the windows and their padding")
        start = max(0, -slide.before)
        stop = max(start, min(slide.size, slide.reach - slide.before))
        source.append(slice(start, stop))
        target.append(slice(start + slide.before, stop + slide.before))
    model = allocate((*lead, *(slide.reach for slide in slides)), dtype, channels_last)
    inside, steps = model[tuple(target)], list(zip(slides, model.strides[2:], strict=True))
    offset = sum(max(slide.before, 0) * step for slide, step in steps) if inside.size else 0
    strides = (
        *model.strides[:2],
        *(step * slide.dilation for slide, step in steps),
        *(step * slide.stride for slide, step in steps),
    )
    shape = (*lead, *kernel_shape(slides), *window_counts(slides))
    return tuple(source), model.size, (inside.shape, offset, model.strides), (shape, 0, strides)


def add_patches(target: Array, values: Array, slides: Slides) -> None:
    """The adjoint of `patches` (col2im): add each value to the element that it stands for."""
    both = (slice(None), slice(None))
    for tap, windows, elements in taps(slides):
        source: tuple[slice | int, ...] = (*both, *tap, *windows)
        part = target[(*both, *elements)]
        part += values[source]


@functools.lru_cache(1024)
def pointwise_picks(slides: Slides) -> Slices:
    """If each window is one element of the input, the subscript of those elements."""
    if any(one.kernel > 1 or one.before or one.reach > one.size for one in slides):
        return ()
    return slice(None), slice(None), *(slice(0, one.reach, one.stride) for one in slides)


def gathers_channels_last(x: Array, slides: Slides) -> bool:
    """Whether `columns` is faster so. Copying is fastest along the longest run in memory."""
    row = slides[-1]
    has_long_rows = row.stride == 1 and row.windows >= _LONG_ROW and not is_channels_last(x)
    depth = x.shape[1] * row.kernel
    return depth > (_LONG_ROW if is_channels_last(x) else row.windows) and not has_long_rows


def columns(x: Array, slides: Slides, groups: int, channels_last: bool) -> Array:
    """Copy the windows to a matrix of shape (groups, group's channels * taps, samples * windows).

    With `channels_last`, which needs one group, the rows are taps * channels instead.
    """
    if picks := pointwise_picks(slides):
        return channel_matrices(x[picks], groups)
    view, rank = patches(x, slides, 0, channels_last), len(slides)
    kernel, windows = range(2, 2 + rank), range(2 + rank, 2 + 2 * rank)
    height = math.prod(view.shape[1 : 2 + rank]) // groups
    if channels_last:
        return view.transpose(0, *windows, *kernel, 1).copy().reshape(1, -1, height).mT
    return view.transpose(1, *kernel, 0, *windows).copy().reshape(groups, height, -1)


def channel_matrices(data: Array, groups: int) -> Array:
    """Reshape data to (groups, group's channels, samples * positions)."""
    depth = data.shape[1] // groups
    if groups == 1 and is_channels_last(data):
        return to_channels_last(data).reshape(1, -1, depth).mT
    return data.swapaxes(0, 1).reshape(groups, depth, -1)
