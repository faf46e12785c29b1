"""Filters that are laid out once for many convolutions, and the ways to run them.

All work with the channels last in memory, where a window's rows lie together. A result is still
a view in the op's own format, and elementwise ops and pools keep the layout that they are given.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from ..kernels.cnn.columns import Block, blocks, patches
from ..kernels.cnn.windows import Slides, window_counts
from ..values.types import Array
from . import threads, winograd

_BLOCK = 2**18  # elements of the windows that are gathered at once
_LEAST_ROWS = 200  # of a matrix product, to repay reading the filters
_LEAST_CHANNELS = 32  # for Winograd's products to outweigh its transforms


class Filters:
    def __init__(self, weights: Array, bias: Array, is_depthwise: bool) -> None:
        """`weights` are in standard order. Depthwise ones have a filter for each channel."""
        self._weights, self._bias, self._is_depthwise = weights, bias, is_depthwise
        self._channels = len(weights) if is_depthwise else weights.shape[1]
        self.kernel = weights.shape[2:]
        self._rows: dict[str, Array] = {}

    @functools.cached_property
    def _matrix(self) -> Array:
        """With a column for each filter."""
        rows = np.ascontiguousarray(np.moveaxis(self._weights, 1, -1)).reshape(len(self._bias), -1)
        return rows.T.copy() if self._is_depthwise else rows.T

    @functools.cached_property
    def _winograd(self) -> Array:
        return winograd.transformed_filters(self._weights)

    def convolve(self, x: Array, slides: Slides) -> Array:
        """`x` and the result are in standard order."""
        if x.shape[1] != self._channels:
            raise ValueError(f"the weights read {self._channels} channels, and x has {x.shape[1]}")
        counts = window_counts(slides)
        out = np.empty((len(x), *counts, len(self._bias)), x.dtype)
        if not (x.size and out.size):
            out[...] = self._bias
            return np.moveaxis(out, -1, 1)
        if self._is_depthwise:
            way, limit = self._by_channel, _BLOCK // (2 * x.shape[1])
        elif suits_winograd(x, len(self._bias), slides):
            way, limit = self._by_tiles, _LEAST_ROWS * winograd.TILE**2
        else:
            way, limit = self._by_rows, max(_BLOCK // sum(self._matrix.shape), _LEAST_ROWS)
        if len(x) > 1:
            limit = min(limit, -(-len(x) // threads.count()) * math.prod(counts))

        def run(block: Block) -> None:
            way(out[block.samples, block.rows], x[block.samples], block.slides)

        threads.share(run, list(blocks(len(x), slides, limit)))
        return np.moveaxis(out, -1, 1)

    def _by_tiles(self, out: Array, x: Array, slides: Slides) -> None:
        if not winograd.convolve_to(out, x, self._winograd, self._bias, slides):
            self._by_rows(out, x, slides)

    def _by_rows(self, out: Array, x: Array, slides: Slides) -> None:
        rows = windows_of(x, slides).reshape(-1, len(self._matrix))
        np.matmul(rows, self._matrix, out=out.reshape(len(rows), -1))
        self._add_bias(out)

    def _by_channel(self, out: Array, x: Array, slides: Slides) -> None:
        windows, taps = windows_of(x, slides), self._matrix.reshape(*self.kernel, -1)
        axes = "ijk"[: len(slides)]
        if slides[-1].stride == 1:  # a whole row of windows is one long run for NumPy
            windows = np.moveaxis(windows, len(slides), -2)
            windows, taps = (
                windows.reshape(*windows.shape[:-2], -1),
                self._tiled("taps", taps, out.shape[-2]),
            )
        target = out.reshape(*windows.shape[: -1 - len(axes)], -1)
        np.einsum(f"...{axes}c,{axes}c->...c", windows, taps, out=target)
        self._add_bias(out)

    def _add_bias(self, out: Array) -> None:
        rows = out.reshape(-1, out.shape[-2] * out.shape[-1])
        rows += self._tiled("bias", self._bias, out.shape[-2])

    def _tiled(self, name: str, values: Array, width: int) -> Array:
        """The values for a whole row of windows. Those for the latest width are kept."""
        tiled = self._rows.get(name)
        if tiled is None or tiled.shape[-1] != width * values.shape[-1]:
            tiled = self._rows[name] = np.tile(values, width)
        return tiled


def suits_winograd(x: Array, outputs: int, slides: Slides) -> bool:
    shapes = [(slide.kernel, slide.stride, slide.dilation) for slide in slides]
    if shapes != [(3, 1, 1)] * 2 or x.dtype != np.float32:
        return False
    # Its filters are four times as large, which a few tiles do not repay.
    tiles, channels = len(x) * math.prod(window_counts(winograd.tiled(slides))), x.shape[1]
    return min(channels, outputs) >= _LEAST_CHANNELS and channels * outputs <= 2**13 * tiles


def windows_of(x: Array, slides: Slides) -> Array:
    """A view of shape (samples, *windows, *kernel, channels)."""
    rank = len(slides)
    if all(
        slide.kernel == 1 and not slide.before and slide.reach <= slide.size for slide in slides
    ):
        picked = x[:, :, *(slice(0, slide.reach, slide.stride) for slide in slides)]
        view = picked[:, :, *[None] * rank]
    else:
        view = patches(x, slides, 0, True)
    return view.transpose(0, *range(2 + rank, 2 + 2 * rank), *range(2, 2 + rank), 1)
