"""Windows as the columns of a matrix (im2col), a cache-sized block at a time."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...values.types import Array
from ..sizes import check_growth
from .layouts import allocate, is_channels_last
from .slides import Slices, Slides, kernel_shape, taps, window_counts

_LONG_ROW = 24


class Block(NamedTuple):
    """Some whole samples, or some rows of windows in one sample."""

    samples: slice
    rows: slice
    slides: Slides

    @property
    def region(self) -> Slices:
        """Picks the block from data that has one position for each window."""
        return self.samples, slice(None), self.rows


def blocks(batch: int, slides: Slides, limit: int) -> Iterator[Block]:
    """Blocks of about `limit` windows, but at least a row. None is larger than the first."""
    counts = window_counts(slides)
    samples = max(1, limit // math.prod(counts))
    parts = -(-counts[0] // max(1, limit // math.prod(counts[1:])))
    rows = -(-counts[0] // parts)
    cuts = [(start, min(start + rows, counts[0])) for start in range(0, counts[0], rows)]
    bands = [(slice(*cut), (slides[0].part(*cut), *slides[1:])) for cut in cuts]
    for first in range(0, batch, samples):
        for band in bands:
            yield Block(slice(first, first + samples), *band)


def padded(x: Array, slides: Slides, fill: float = 0, channels_last: bool = False) -> Array:
    """A copy of just what the windows cover, padding included."""
    for slide in slides:
        check_growth(slide.size, slide.reach, "the windows and their padding")
    shape = (*x.shape[:2], *(slide.reach for slide in slides))
    result = allocate(shape, x.dtype, channels_last)
    source, target = [slice(None)] * 2, [slice(None)] * 2
    for slide in slides:
        start = max(0, -slide.before)
        stop = max(start, min(slide.size, slide.reach - slide.before))
        source.append(slice(start, stop))
        target.append(slice(start + slide.before, stop + slide.before))
    for axis, inside in enumerate(target[2:], 2):
        along = result.swapaxes(0, axis)
        along[: inside.start] = along[inside.stop :] = fill
    result[tuple(target)] = x[tuple(source)]
    return result


def patches(x: Array, slides: Slides, fill: float = 0, channels_last: bool = False) -> Array:
    """Every window, as a read-only view of shape (batch, channels, *kernel, *windows)."""
    source = padded(x, slides, fill, channels_last)
    steps = list(zip(slides, source.strides[2:], strict=True))
    strides = (
        *source.strides[:2],
        *(step * slide.dilation for slide, step in steps),
        *(step * slide.stride for slide, step in steps),
    )
    shape = (*x.shape[:2], *kernel_shape(slides), *window_counts(slides))
    return np.lib.stride_tricks.as_strided(source, shape, strides, writeable=False)


def add_patches(target: Array, values: Array, slides: Slides) -> None:
    """The adjoint of `patches` (col2im): add each value to the element that it stands for."""
    both = (slice(None), slice(None))
    for tap, windows, elements in taps(slides):
        source: tuple[slice | int, ...] = (*both, *tap, *windows)
        part = target[(*both, *elements)]
        part += values[source]


def column_blocks(
    x: Array, slides: Slides, groups: int, limit: int
) -> Iterator[tuple[Block, Array]]:
    """Each block with its matrices, (groups, taps * channels of a group, samples * windows).

    The matrices are overwritten by the next block's.
    """
    rank, depth = len(slides), x.shape[1] // groups
    height = depth * math.prod(kernel_shape(slides))
    # Copying is fastest along the longest run of neighbours in memory.
    row = slides[-1]
    has_long_rows = row.stride == 1 and row.windows >= _LONG_ROW and not is_channels_last(x)
    by_channel = groups == 1 and depth * row.kernel > row.windows and not has_long_rows
    kernel, windows = range(3, 3 + rank), range(3 + rank, 3 + 2 * rank)
    order = (1, 0, *windows, *kernel, 2) if by_channel else (1, *kernel, 2, 0, *windows)
    buffer = None
    for block in blocks(len(x), slides, limit):
        view = patches(x[block.samples], block.slides, 0, by_channel)
        view = view.reshape(len(view), groups, depth, *view.shape[2:]).transpose(order)
        if buffer is None:
            buffer = np.empty(view.size, x.dtype)
        flat = buffer[: view.size]
        flat.reshape(view.shape)[...] = view
        if by_channel:
            yield block, flat.reshape(groups, -1, height).swapaxes(1, 2)
        else:
            yield block, flat.reshape(groups, height, -1)
