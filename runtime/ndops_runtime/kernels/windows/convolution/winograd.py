"""Winograd's F(4x4, 3x3): a 3x3 convolution with a quarter of the multiplications.

Tiles of 6x6 inputs, 4 apart, and the filters are each transformed along both axes. There the
convolution is 36 matrix products over the channels. A third transform gives 4x4 outputs for a tile.

The transforms mix all of a tile's pixels with all of a filter's taps. So each output is rounded
like the largest such product, even one that is no term of it. That does no harm only where the
pixels are of like size, and the taps too. Masks, outliers and blank backgrounds are not, and must
be convolved directly.
"""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from ....values.types import Array, DType
from ..columns import patches
from ..layouts import to_channels_last
from ..slides import Ints, Slides, window_counts

TILE = 4
BLOCK_WINDOWS = 200 * TILE**2  # enough tiles to be worth reading the filters for
_LEAST_CHANNELS = 32  # for the products to outweigh the transforms
_POINTS = (0, 0.625, -0.625, 1.5, -1.5)  # these round less than the usual 0, ±1, ±2
_MOST_UNEVEN = 2**10  # the ratio of two sums of squares, so 32 times in size


def _powers(count: int) -> Array:
    """Evaluates a polynomial of so many coefficients at each point, and at infinity."""
    return np.vstack([np.vander(_POINTS, count, increasing=True), np.eye(count)[-1]])


_OF_FILTERS = np.kron(_powers(3), _powers(3)).astype(np.float32)
_OF_INPUTS = np.linalg.inv(_powers(6)).T.astype(np.float32, order="C")
_OF_OUTPUTS = _powers(TILE).T.astype(np.float32, order="C")


def _transform(matrix: Array, data: Array) -> Array:
    """Along the first two axes of contiguous data. The others are merged."""
    rows, columns = matrix.shape
    return matrix @ (matrix @ data.reshape(columns, -1)).reshape(rows, columns, -1)  # type: ignore[no-any-return]


def suits(batch: int, weights_shape: Ints, dtype: DType, slides: Slides, is_kept: bool) -> bool:
    """Whether this method is right and faster for a convolution with one group."""
    shapes = [(slide.kernel, slide.stride, slide.dilation) for slide in slides]
    if shapes != [(3, 1, 1)] * 2 or dtype != np.float32:
        return False
    if any(max(slide.before, slide.reach - slide.before - slide.size) > 2 for slide in slides):
        return False  # a window that reads only padding must give just the bias
    # Transformed filters are four times as large, so they need many tiles, or many calls, to pay.
    outputs, channels = weights_shape[:2]
    tiles = batch * math.prod(window_counts(tile_slides(slides)))
    is_repaid = channels * outputs <= (2**13 if is_kept else 2**12) * tiles
    return is_repaid and min(channels, outputs) >= _LEAST_CHANNELS


class Transformed(NamedTuple):
    filters: Array
    """(36, channels, outputs)."""
    channel_weights: Array
    """How much the square of each input channel counts in the outputs."""


@np.errstate(all="ignore")
def transformed_filters(weights: Array, is_kept: bool) -> Transformed | None:
    """Transform (outputs, channels, 3, 3) weights, or give None if their sizes are too uneven."""
    # The backward pass gives a swapped and flipped view, which would be slow to copy.
    taps, transform = weights.reshape(*weights.shape[:2], 9), _OF_FILTERS
    if taps.strides[2] < 0:
        taps, transform = taps[..., ::-1], _OF_FILTERS[:, ::-1].copy()
    channel_weights = None if _has_round_filter(taps) else _even_channel_weights(np.square(taps))
    if channel_weights is None:
        return None
    # BLAS reads the swapped order faster, so filters that are kept are copied to it.
    is_swapped = is_kept or taps.strides[0] < taps.strides[1]
    stored = taps.swapaxes(0, 1) if is_swapped else taps
    filters = np.asarray(transform @ stored.reshape(-1, 9).T).reshape(36, *stored.shape[:2])
    return Transformed(filters if is_swapped else filters.mT, channel_weights)


def _has_round_filter(taps: Array) -> bool:
    """A filter with many zeros, integers or halves gives exact sums, which a graph may compare."""
    sample = taps[:, ::8].reshape(len(taps), -1) * 256
    return bool((((sample == np.rint(sample)).mean(1) > 0.25) & sample.any(1)).any())


def _even_channel_weights(squares: Array) -> Array | None:
    """The channels' weights, if all filters heed them alike, at all nine taps.

    A whole filter or channel may be of any size, even 0, since that scales its errors too.
    """
    kernels = squares @ np.ones(9, squares.dtype)
    of_filters = _inverse(kernels.mean(1))
    channel_weights = of_filters @ kernels / len(kernels)
    of_channels = _inverse(channel_weights)
    parts = (
        (kernels * of_channels)[:, channel_weights != 0],
        of_channels @ squares,
        of_filters @ squares.swapaxes(0, 1),
    )
    is_even = all(
        (part.mean(1, keepdims=True) <= _MOST_UNEVEN * part).all() for part in parts if part.size
    )
    return channel_weights if is_even and np.isfinite(channel_weights).all() else None


def _inverse(sizes: Array) -> Array:
    return np.where(sizes == 0, 0, 1 / sizes)


def _has_even_pixels(x: Array, channel_weights: Array, slides: Slides) -> bool:
    """Whether the pixels that the tiles of a sample read are of like size, and all finite."""
    rows, columns = (
        slice(max(0, -one.before), one.reach - one.before) for one in tile_slides(slides)
    )
    squares = np.square(to_channels_last(x[:, :, rows, columns]))
    energies = squares.reshape(len(x), -1, x.shape[1]) @ channel_weights
    return bool((energies.max(1) < _MOST_UNEVEN * energies.min(1)).all())


@functools.lru_cache(256)
def tile_slides(slides: Slides) -> Slides:
    return tuple(
        slide._replace(kernel=6, stride=TILE, windows=-(-slide.windows // TILE)) for slide in slides
    )


@np.errstate(all="ignore")
def convolve_to(out: Array, x: Array, filters: Transformed, slides: Slides) -> bool:
    """`out` is (samples, height, width, outputs), and `x` is in standard order.

    If the pixels are uneven, or a sum overflows, nothing is stored, and it gives False.
    """
    if not _has_even_pixels(x, filters.channel_weights, slides):
        return False
    # (row in a tile, column in a tile, samples, rows of tiles, columns of tiles, channels)
    tiles = np.ascontiguousarray(
        patches(x, tile_slides(slides), 0, True).transpose(2, 3, 0, 4, 5, 1)
    )
    inputs = _transform(_OF_INPUTS, tiles).reshape(36, -1, x.shape[1])
    outputs = _transform(_OF_OUTPUTS, inputs @ filters.filters)
    if not np.isfinite(np.vdot(outputs, outputs)):
        return False
    samples, (rows, columns) = len(x), window_counts(tile_slides(slides))
    by_tile = outputs.reshape(TILE, TILE, samples, rows, columns, -1).transpose(2, 3, 0, 4, 1, 5)
    if out.shape[1:3] == (rows * TILE, columns * TILE):
        out.reshape(by_tile.shape)[...] = by_tile
    else:
        whole = by_tile.reshape(samples, rows * TILE, columns * TILE, -1)
        out[...] = whole[:, : out.shape[1], : out.shape[2]]
    return True
