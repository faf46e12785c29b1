"""Resample images by weights along each axis in turn.

Positions are worked out in float32, as ND4J and TensorFlow do, since their last bit decides
which pixel is nearest.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ...values.dtypes import FLOAT32, FLOAT64
from ...values.types import Array, DType
from ..numerics.blocks import BLOCK, row_blocks

Coordinates: TypeAlias = Literal["asymmetric", "half_pixel", "half_pixel_nn"]
Rounding: TypeAlias = Literal["floor", "round_prefer_floor", "round_prefer_ceil", "ceil"]

_CUBIC_STEPS = 1024
_FEW_CHANNELS = 4
_LONG_PIXEL = 16  # with this many elements for each weight, one large sparse product is faster
_MANY_TAPS = 256  # a float32 sum of more terms loses digits


class Taps(NamedTuple):
    """The old pixels that each new pixel reads, and their relative weights.

    Both have the shape (new pixels, taps). A pixel beyond the image stands for the one at its edge.
    """

    pixels: Array
    weights: Array


class Filter(NamedTuple):
    """A weight for each distance, which is 0 beyond the radius."""

    radius: float
    weight: Callable[[Array], Array]


class Grid(NamedTuple):
    """How new pixels lie among the old. Its methods take the two sizes of one axis."""

    coordinates: Coordinates = "asymmetric"
    align_corners: bool = False

    def scale(self, old: int, new: int) -> np.float32:
        gaps = int(self.align_corners and new > 1)
        return np.float32(old - gaps) / np.float32(new - gaps)

    def positions(self, old: int, new: int) -> Array:
        steps = np.arange(new, dtype=FLOAT32) + np.float32(self.coordinates != "asymmetric") / 2
        shift = np.float32(self.coordinates == "half_pixel") / 2
        return np.asarray(steps * self.scale(old, new) - shift, FLOAT64)

    def nearest(self, old: int, new: int, rounding: Rounding) -> Array:
        offset = {"round_prefer_floor": -0.5, "round_prefer_ceil": 0.5}.get(rounding, 0)
        whole = np.floor if rounding in ("floor", "round_prefer_ceil") else np.ceil
        return np.asarray(whole(self.positions(old, new) + offset).clip(0, old - 1), np.intp)

    def linear(self, old: int, new: int) -> Taps:
        positions = self.positions(old, new)[:, None]
        pixels = np.floor(positions) + np.arange(2)
        return Taps(pixels, 1 - np.abs(positions - pixels))

    def cubic(self, old: int, new: int, coefficient: float, exclude_outside: bool) -> Taps:
        # ND4J looks its weights up in a table.
        positions = np.floor(self.positions(old, new)[:, None] * _CUBIC_STEPS + 0.5) / _CUBIC_STEPS
        pixels = np.floor(positions) + np.arange(-1, 3)
        taps = Taps(pixels, keys_cubic(coefficient).weight(np.abs(positions - pixels)))
        return _inside(taps, old) if exclude_outside else taps

    def area(self, old: int, new: int) -> Taps:
        scale = self.scale(old, new)
        edges = (np.arange(new + 1, dtype=FLOAT32) * scale).astype(FLOAT64)[:, None]
        pixels = np.floor(edges[:-1]) + np.arange(math.ceil(scale) + 2)
        overlaps = np.minimum(pixels + 1, edges[1:]) - np.maximum(pixels, edges[:-1])
        return Taps(pixels, overlaps.clip(0))


def filter_taps(old: int, new: int, kernel: Filter, antialias: bool) -> Taps:
    """Weigh old pixels by their distance.

    With `antialias`, shrinking widens the filter to match.
    """
    scale = np.float32(1) / (np.float32(new) / np.float32(old))
    width = max(scale, np.float32(1)) if antialias else np.float32(1)
    centres = ((np.arange(new, dtype=FLOAT32) + 0.5) * scale)[:, None]
    reach = math.ceil(kernel.radius * width)
    pixels = np.floor(centres) + np.arange(-reach, reach + 1, dtype=FLOAT32)
    distances = np.abs((pixels + 0.5 - centres) * (1 / width)).astype(FLOAT64)
    return _inside(Taps(pixels, kernel.weight(distances) * (distances < kernel.radius)), old)


def _inside(taps: Taps, size: int) -> Taps:
    return taps._replace(weights=taps.weights * ((taps.pixels >= 0) & (taps.pixels < size)))


def _cubic_spline(blur: float, ringing: float) -> Filter:
    """Mitchell and Netravali's family of cubics, by their parameters B and C."""
    near = np.array([12 - 9 * blur - 6 * ringing, -18 + 12 * blur + 6 * ringing, 0, 6 - 2 * blur])
    far = blur * np.array([-1, 6, -12, 8]) + ringing * np.array([-6, 30, -48, 24])
    return Filter(2, lambda at: np.where(at < 1, np.polyval(near, at), np.polyval(far, at)) / 6)


def keys_cubic(coefficient: float) -> Filter:
    return _cubic_spline(0, -coefficient)


def _lanczos(radius: int) -> Filter:
    return Filter(radius, lambda at: np.sinc(at) * np.sinc(at / radius))


FILTERS = {
    "bilinear": Filter(1, lambda at: 1 - at),
    "gaussian": Filter(1.5, lambda at: np.exp(-2 * at**2)),
    "lanczos3": _lanczos(3),
    "lanczos5": _lanczos(5),
    "mitchellcubic": _cubic_spline(1 / 3, 1 / 3),
}


def resample_images(
    x: Array, size: tuple[int, ...], taps_for: Callable[[int, int], Taps], dtype: DType
) -> Array:
    """Resize images (..., height, width, channels). Each pixel is the weighted mean of its taps."""
    shape = (*x.shape[:-3], *size, x.shape[-1])
    if 0 in shape:
        return np.empty(shape, dtype)
    x = x.astype(FLOAT64 if x.dtype == FLOAT64 else FLOAT32, copy=False)
    for axis, new in zip((-3, -2), size, strict=True):
        old = x.shape[axis]
        # A lone pixel has no extent when corners are aligned, and every method just repeats it.
        x = x.repeat(new, axis) if old == 1 else resample_axis(x, axis, taps_for(old, new))
    with np.errstate(under="ignore"):
        return np.ascontiguousarray(x, dtype)


def _matrix(taps: Taps, old: int, lanes: int, dtype: DType) -> Any:
    """The sparse weights from `old` pixels to the new ones, for `lanes` interleaved channels."""
    from scipy.sparse import csr_array

    totals = taps.weights.sum(axis=1, keepdims=True)
    weights = taps.weights / np.where(totals == 0, 1, totals)
    # Leaving out weights of 0 keeps a NaN or an infinity from the pixels that it has no part in.
    used = np.nonzero(weights)
    pixels = taps.pixels[used].clip(0, old - 1).astype(np.intp)
    rows, columns = (
        (indices[:, None] * lanes + np.arange(lanes)).ravel() for indices in (used[0], pixels)
    )
    entries = weights[used].astype(dtype).repeat(lanes)
    return csr_array((entries, (rows, columns)), shape=(len(weights) * lanes, old * lanes))


def cached_matrices(taps: Taps) -> Callable[[int, int, DType], Any]:
    """Makes each sparse matrix of the taps once."""
    return functools.cache(functools.partial(_matrix, taps))


def resample_axis(
    x: Array,
    axis: int,
    taps: Taps,
    back_to: int | None = None,
    matrix_of: Callable[[int, int, DType], Any] | None = None,
) -> Array:
    """Resample one axis.

    With `back_to`, the old size, compute the gradient of that instead. A caller that caches its
    taps can cache their `cached_matrices` too, and pass them as `matrix_of`.
    """
    old, new = x.shape[axis], len(taps.weights) if back_to is None else back_to
    # NumPy transposes a few channels slowly, so then each gets matrix rows of its own.
    lanes = x.shape[-1] if axis == -2 and x.shape[-1] <= _FEW_CHANNELS else 1
    dtype = FLOAT64 if max(taps.weights.shape[1], old // new) > _MANY_TAPS else x.dtype
    matrix_of = matrix_of or functools.partial(_matrix, taps)
    matrix = matrix_of(old, lanes, dtype) if back_to is None else matrix_of(new, lanes, dtype).T
    lines = x.reshape(math.prod(x.shape[:axis]), old * lanes, -1)
    if lines.shape[2] >= _LONG_PIXEL and x.size > BLOCK:
        product = _for_each_line(matrix.tocsr(), len(lines)) @ lines.reshape(-1, lines.shape[2])
        result: Array = product.astype(x.dtype, copy=False)
    else:
        result = np.empty((len(lines), new * lanes, lines.shape[2]), x.dtype)
        for block in row_blocks(lines):
            out = result[block].swapaxes(0, 1)
            product = matrix @ lines[block].swapaxes(0, 1).reshape(old * lanes, -1)
            out[...] = product.reshape(out.shape)
    return result.reshape(*x.shape[:axis], new, *x.shape[axis + 1 :])


def _for_each_line(matrix: Any, count: int) -> Any:
    """Repeat a sparse matrix along a diagonal, to apply it to `count` lines without moving them."""
    copies, (rows, columns) = np.arange(count)[:, None], matrix.shape
    starts = np.append(0, matrix.indptr[1:] + copies * matrix.nnz)
    entries = np.tile(matrix.data, count), (matrix.indices + copies * columns).ravel(), starts
    return type(matrix)(entries, shape=(count * rows, count * columns))


def resize_by_nearest(x: Array, size: tuple[int, ...], grid: Grid, rounding: Rounding) -> Array:
    """Resize images by taking the nearest old pixel. At the same size, they stay as they are."""
    if size == x.shape[-3:-1] or 0 in size or not x.size:
        return np.resize(x, (*x.shape[:-3], *size, x.shape[-1]))
    rows, columns = map(functools.partial(grid.nearest, rounding=rounding), x.shape[-3:-1], size)
    return x.take(columns, -2).take(rows, -3)
