"""A convolution's filters, and the choice among the methods that run them."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ....values.types import Array, DType
from ...numerics import threads
from ..columns import Block, blocks, columns, gathers_channels_last
from ..layouts import allocate, is_channels_last, to_channels_last
from ..slides import Ints, Slides, window_counts
from . import depthwise, winograd

BLOCK = 2**18  # elements that a block of windows and its results may take
_MOST_ROWS = 400  # with this many rows, a matrix product is worth reading the filters for
_LEAST_DIRECT_WINDOWS = 256
_CHANNELS_IN_A_LINE = 16
_LEAST_LARGE = 2**12  # with fewer results, it does not matter how the bias is added
_Form = TypeVar("_Form")


def convolve(
    x: Array,
    weights: Array,
    slides: Slides,
    bias: Array | None = None,
    groups: int = 1,
    channels_last: bool = False,
) -> Array:
    """Convolve with weights that are used only once, so that no prepared form is kept."""
    return Filters(weights, bias, groups).convolve(x, slides, channels_last)


class Filters:
    """Weights and a bias, with each layout of them that a method has needed so far."""

    def __init__(
        self,
        weights: Array,
        bias: Array | None,
        groups: int,
        allows_winograd: bool = False,
        is_kept: bool = False,
    ) -> None:
        """Set `is_kept` for filters that serve many calls, and so are worth rearranging."""
        self.weights, self._groups = weights, groups
        self._bias = None if bias is None else bias.reshape(-1)
        self._allows_winograd, self._is_kept = allows_winograd, is_kept
        self._forms: dict[object, Any] = {}
        self._tiled: dict[str, Array] = {}

    def convolve(self, x: Array, slides: Slides, channels_last: bool) -> Array:
        """The dot product of each window with each filter, plus that filter's bias.

        `channels_last` is the result's order in memory. The caller has checked that `x` fits.
        """
        shape = (len(x), len(self.weights), *window_counts(slides))
        out = allocate(shape, x.dtype, channels_last)
        if not (x.size and out.size):
            out[...] = 0 if self._bias is None else self._bias.reshape(-1, *[1] * len(slides))
            return out
        task = (len(x), self.weights.shape, x.dtype, self._groups, slides, self._is_kept)
        are_last = channels_last and is_channels_last(x)
        workers = threads.count() if x.size + out.size > BLOCK // 4 else 1
        method, parts = _schedule(*task, are_last, workers, self._allows_winograd)
        if method is Filters.by_tiles and not self._winograd():
            method, parts = _schedule(*task, are_last, workers, False)

        def run(block: Block) -> None:
            method(self, out[block.region], x[block.samples], block.slides)

        if len(parts) == 1:
            method(self, out, x, slides)
        else:
            threads.share(run, parts)
        return out

    def by_columns(self, out: Array, x: Array, slides: Slides) -> None:
        """Gather the windows as a matrix (im2col), and multiply the filters by it."""
        filters, windows = len(self.weights), out.size // len(self.weights)
        # Gathering with the channels last needs a copy of the weights, which may cost too much.
        is_cheap = self._is_kept or 2 * windows > filters or self.weights.strides[0] == x.itemsize
        is_last = self._groups == 1 and is_cheap and gathers_channels_last(x, slides)
        gathered = columns(x, slides, self._groups, is_last)
        is_short = 2 * gathered.shape[1] < min(filters // self._groups, windows)
        if self._bias is not None and is_short and out.size >= _LEAST_LARGE:
            # A row of ones adds the bias for less than a pass over the results does.
            gathered = np.concatenate([gathered, np.ones_like(gathered[:, :1])], 1)
            store_product(out, self.matrices(is_last, with_bias=True), gathered)
        else:
            store_product(out, self.matrices(is_last), gathered)
            self._add_bias(out)

    def by_tiles(self, out: Array, x: Array, slides: Slides) -> None:
        filters = self._winograd()
        if filters and winograd.convolve_to(to_channels_last(out), x, filters, slides):
            self._add_bias(out)
        else:
            self.by_columns(out, x, slides)

    def by_shifts(self, out: Array, x: Array, slides: Slides) -> None:
        filters = self._form("shifts", depthwise.by_last_tap, self._bias, self._groups)
        depthwise.shifted_sums_to(out, x, slides, filters)

    def by_taps(self, out: Array, x: Array, slides: Slides) -> None:
        taps = self._form("taps", lambda weights: to_channels_last(weights.swapaxes(0, 1)).copy())
        if slides[-1].stride == 1:
            taps = self._for_a_row("taps", taps, out.shape[-1])
        depthwise.weighted_sums_to(out, x, slides, taps[0])
        self._add_bias(out)

    def matrices(self, channels_last: bool, with_bias: bool = False) -> Array:
        """Return the filters as (groups, group's filters, rows), to multiply `columns` by."""
        bias = self._bias if with_bias else None
        return self._form((channels_last, with_bias), self._lay_out, channels_last, bias)

    def _lay_out(self, weights: Array, channels_last: bool, bias: Array | None) -> Array:
        rows = (to_channels_last(weights) if channels_last else weights).reshape(len(weights), -1)
        rows = rows if bias is None else np.hstack([rows, bias[:, None]])
        # BLAS is up to a third slower when only its second operand is transposed.
        is_by_column = self._groups == 1 and (self._is_kept or rows.flags.f_contiguous)
        rows = np.asarray(rows, order="F" if is_by_column else "C")
        return rows.reshape(self._groups, -1, rows.shape[1])

    def _winograd(self) -> winograd.Transformed | None:
        return self._form("tiles", winograd.transformed_filters, self._is_kept)

    def _form(self, key: object, make: Callable[..., _Form], *options: object) -> _Form:
        """Make a layout of the weights the first time that it is needed, and keep it.

        This is not a `cached_property`, because a forked child could inherit that one's lock held.
        """
        if key not in self._forms:
            self._forms[key] = make(self.weights, *options)
        return self._forms[key]  # type: ignore[no-any-return]

    def _add_bias(self, out: Array) -> None:
        if self._bias is None:
            return
        rows, bias = to_channels_last(out), self._bias
        if out.size >= _LEAST_LARGE and rows.flags.c_contiguous:
            bias = self._for_a_row("bias", bias, out.shape[-1])
            rows = rows.reshape(-1, len(bias))
        rows += bias

    def _for_a_row(self, name: str, values: Array, width: int) -> Array:
        """Each channel's values, repeated for a row of windows, since NumPy is slow on short runs.

        Those for the latest width are kept.
        """
        tiled = self._tiled.get(name)
        if tiled is None or tiled.shape[-1] != width * values.shape[-1]:
            tiled = self._tiled[name] = np.tile(values, width)
        return tiled


@functools.lru_cache(1024)
def _schedule(
    batch: int,
    weights_shape: Ints,
    dtype: DType,
    groups: int,
    slides: Slides,
    is_kept: bool,
    are_channels_last: bool,
    workers: int,
    allows_winograd: bool,
) -> tuple[Callable[[Filters, Array, Array, Slides], None], Sequence[Block]]:
    """The fastest method, and the blocks of windows that it should take at once."""
    outputs, depth = weights_shape[:2]
    filters, windows = outputs // groups, math.prod(window_counts(slides))
    is_by_channel = depth == filters == 1 and are_channels_last
    if (
        allows_winograd
        and groups == 1
        and winograd.suits(batch, weights_shape, dtype, slides, is_kept)
    ):
        method, limit = Filters.by_tiles, winograd.BLOCK_WINDOWS
    elif is_by_channel and depthwise.suits_taps(batch * windows, slides):
        method, limit = Filters.by_taps, BLOCK // (2 * groups)
    elif depthwise.suits_shifts(depth, filters, slides):
        method, limit = Filters.by_shifts, depthwise.block_windows(depth, filters, slides)
        # Channels that lie side by side must be taken together, to use all of a cache line.
        together = min(groups, _CHANNELS_IN_A_LINE) if are_channels_last else 1
        limit = min(limit // together, -(-batch * windows // workers))
    else:
        method, limit = Filters.by_columns, block_windows(weights_shape, groups)
    return method, blocks(batch, slides, min(limit, -(-batch // workers) * windows))


def block_windows(weights_shape: Ints, groups: int) -> int:
    """Choose how many windows to gather: few enough for the cache, but enough for BLAS."""
    outputs, *of_a_filter = weights_shape
    per_window = math.prod(of_a_filter) * groups + outputs
    return max(BLOCK // per_window, min(4 * outputs // groups, _MOST_ROWS))


def store_product(out: Array, filters: Array, columns: Array) -> None:
    """Store each group's `filters @ columns` in a block of the results."""
    samples, outputs, *counts = out.shape
    groups, windows = len(filters), math.prod(counts)
    # On few windows, transposing the product afterwards is faster than transposing an operand.
    is_turned = filters.flags.c_contiguous and 4 * columns.shape[2] < min(filters.shape[1:])
    if groups == 1 and not is_turned and (rows := to_channels_last(out)).flags.c_contiguous:
        np.matmul(columns[0].T, filters[0].T, out=rows.reshape(-1, outputs))
    elif (samples == 1 or windows >= _LEAST_DIRECT_WINDOWS) and out[0, 0].flags.c_contiguous:
        by_sample = columns.reshape(groups, -1, samples, windows).transpose(2, 0, 1, 3)
        np.matmul(filters, by_sample, out=out.reshape(samples, groups, -1, windows))
    else:
        out.swapaxes(0, 1)[...] = (filters @ columns).reshape(outputs, samples, *counts)
