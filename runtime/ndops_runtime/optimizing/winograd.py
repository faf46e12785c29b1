"""Winograd's F(4x4, 3x3): a 3x3 convolution with a quarter of the multiplications.

Tiles of 6x6 inputs, 4 apart, and the filters are each transformed along both axes. There the
convolution is 36 matrix products over the channels. A third transform gives 4x4 outputs for a tile.
"""

from __future__ import annotations

import numpy as np

from ..kernels.cnn.columns import patches
from ..kernels.cnn.windows import Slide, Slides, window_counts
from ..values.types import Array

TILE = 4
_POINTS = (0, 0.625, -0.625, 1.5, -1.5)  # these round less than the usual 0, ±1, ±2


def _powers(count: int) -> Array:
    """Evaluates a polynomial of so many coefficients at each point, and at infinity."""
    return np.vstack([np.vander(_POINTS, count, increasing=True), np.eye(count)[-1]])


_OF_FILTERS = np.kron(_powers(3), _powers(3)).astype(np.float32)
_OF_INPUTS = np.linalg.inv(_powers(6)).T.astype(np.float32, order="C")
_OF_OUTPUTS = _powers(TILE).T.astype(np.float32, order="C")


def _transformed(matrix: Array, data: Array) -> Array:
    """Along the first two axes of contiguous data. The others are merged."""
    rows, columns = matrix.shape
    return matrix @ (matrix @ data.reshape(columns, -1)).reshape(rows, columns, -1)  # type: ignore[no-any-return]


def transformed_filters(weights: Array) -> Array:
    """From (outputs, channels, 3, 3) to (36, channels, outputs)."""
    return np.asarray(_OF_FILTERS @ weights.reshape(-1, 9).T).reshape(36, *weights.shape[:2]).mT


def tiled(slides: Slides) -> Slides:
    return tuple(
        slide._replace(kernel=6, stride=TILE, windows=-(-slide.windows // TILE)) for slide in slides
    )


def _tiles(x: Array, slides: Slides) -> Array:
    """(row in a tile, column in a tile, samples, rows of tiles, columns of tiles, channels)."""
    return np.ascontiguousarray(patches(x, slides, 0, True).transpose(2, 3, 0, 4, 5, 1))


def _transformed_tiles(x: Array, slides: Slides) -> Array:
    return _transformed(_OF_INPUTS, _tiles(x, tiled(slides))).reshape(36, -1, x.shape[1])


@np.errstate(all="ignore")
def convolve_to(out: Array, x: Array, filters: Array, bias: Array, slides: Slides) -> bool:
    """`out` is (samples, height, width, outputs), and `x` is in standard order.

    A NaN or an infinity would spread over its tile. So then nothing is stored, and it gives False.
    """
    inputs = _transformed_tiles(x, slides)
    outputs = _transformed(_OF_OUTPUTS, inputs @ filters)
    outputs += np.tile(bias, inputs.shape[1])
    if not np.isfinite(np.vdot(outputs, outputs)):
        return False
    samples, (rows, columns) = len(x), window_counts(tiled(slides))
    by_tile = outputs.reshape(TILE, TILE, samples, rows, columns, -1).transpose(2, 3, 0, 4, 1, 5)
    if out.shape[1:3] == (rows * TILE, columns * TILE):
        out.reshape(by_tile.shape)[...] = by_tile
    else:
        whole = by_tile.reshape(samples, rows * TILE, columns * TILE, -1)
        out[...] = whole[:, : out.shape[1], : out.shape[2]]
    return True


def products(x: Array, grad: Array, slides: Slides) -> Array:
    """The gradient of the transformed filters, as (36, outputs, channels). `grad` is like `out`."""
    inputs, apart = _transformed_tiles(x, slides), tiled(slides)
    whole = tuple(
        Slide(slide.windows, TILE, TILE, 1, 0, tiles.windows)
        for slide, tiles in zip(slides, apart, strict=True)
    )
    outputs = _transformed(_OF_OUTPUTS.T, _tiles(np.moveaxis(grad, -1, 1), whole))
    return np.asarray(outputs.reshape(36, -1, grad.shape[-1]).mT @ inputs)


def filter_gradient(transformed: Array) -> Array:
    """From what `products` gives to (outputs, channels, 3, 3)."""
    taps = transformed.reshape(36, -1).T @ _OF_FILTERS
    return np.asarray(taps.reshape(*transformed.shape[1:], 3, 3))
