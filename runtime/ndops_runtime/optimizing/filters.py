"""Filters that are laid out once for many convolutions, and the ways to run them.

All work with the channels last in memory, where a window's rows lie together. A result is still
a view in the op's own format, and elementwise ops and pools keep the layout that they are given.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ..kernels import threads
from ..kernels.windows.columns import Block, blocks, patches
from ..kernels.windows.slides import Slides, window_counts
from ..values.types import Array
from . import winograd

_BLOCK = 2**18  # elements of the windows that are gathered at once
_LEAST_ROWS = 200  # of a matrix product, to repay reading the filters
_LEAST_CHANNELS = 32  # for Winograd's products to outweigh its transforms
_Form = TypeVar("_Form")


class Filters:
    def __init__(self, weights: Array, bias: Array, is_depthwise: bool) -> None:
        """`weights` are in standard order. Depthwise ones have a filter for each channel."""
        self._weights, self._bias, self._is_depthwise = weights, bias, is_depthwise
        self.kernel = weights.shape[2:]
        self._rows: dict[str, Array] = {}
        self._forms: dict[str, Any] = {}

    def _form(self, name: str, make: Callable[[Array], _Form]) -> _Form:
        """Not a cached_property, whose lock a forked child could find held for good."""
        if name not in self._forms:
            self._forms[name] = make(self._weights)
        return self._forms[name]  # type: ignore[no-any-return]

    @property
    def _matrix(self) -> Array:
        """With a column for each filter."""

        def laid_out(weights: Array) -> Array:
            rows = np.ascontiguousarray(np.moveaxis(weights, 1, -1)).reshape(len(weights), -1)
            return rows.T.copy() if self._is_depthwise else rows.T

        return self._form("matrix", laid_out)

    @property
    def _winograd(self) -> winograd.Transformed | None:
        return self._form("winograd", winograd.transformed_filters)

    def convolve(self, x: Array, slides: Slides) -> Array:
        """`x` and the result are in standard order. The caller has checked that `x` fits."""
        counts = window_counts(slides)
        out = np.empty((len(x), *counts, len(self._bias)), x.dtype)
        if not (x.size and out.size):
            out[...] = self._bias
            return np.moveaxis(out, -1, 1)
        if self._is_depthwise:
            way, limit = self._by_channel, _BLOCK // (2 * x.shape[1])
        elif _suits_winograd(x, len(self._bias), slides) and self._winograd:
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
        filters = self._winograd
        if not (filters and winograd.convolve_to(out, x, filters, self._bias, slides)):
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


def _suits_winograd(x: Array, outputs: int, slides: Slides) -> bool:
    shapes = [(slide.kernel, slide.stride, slide.dilation) for slide in slides]
    if shapes != [(3, 1, 1)] * 2 or x.dtype != np.float32:
        return False
    if any(max(slide.before, slide.reach - slide.before - slide.size) > 2 for slide in slides):
        return False  # a window that reads only padding must give just the bias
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
