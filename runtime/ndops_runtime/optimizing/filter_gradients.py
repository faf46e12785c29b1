"""The gradients of a convolution with one group, or with one filter for each channel.

As in `filters`, arrays are in standard order, and the work has the channels last in memory.
"""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable

import numpy as np

from ..kernels import threads
from ..kernels.windows.columns import Block, blocks
from ..kernels.windows.layouts import allocate
from ..kernels.windows.slides import Slide, Slides, kernel_shape, window_counts
from ..values.types import Array
from .filters import Filters, windows_of

Way = Callable[[Array, Array, Slides], Array]
"""From a block's input, and its gradient with the channels last, to a term of the sum."""

_BLOCK = 2**18  # elements of the windows that are gathered at once
_LEAST_ROWS = 400  # of a matrix product, to repay adding its result to the total


def input_gradient(
    grad: Array, weights: Array, bias: Array, slides: Slides, is_depthwise: bool
) -> Array:
    """Elements that lie a stride apart are read by the same taps, so one convolution gives them.

    An axis may have a stride or a dilation, but not both.
    """
    swapped = weights if is_depthwise else weights.swapaxes(0, 1)
    shape = (len(grad), len(swapped), *(slide.size for slide in slides))
    result, both = allocate(shape, grad.dtype, channels_last=True), (slice(None), slice(None))
    for phases in itertools.product(*map(_phases, slides)):
        places, taps, mirrored = zip(*phases, strict=True)
        part = swapped[both + taps]
        if not part.size:
            result[both + places] = bias.reshape(-1, *[1] * len(slides))
            continue
        flipped = np.flip(part, tuple(range(2, part.ndim)))
        values = Filters(flipped, bias, is_depthwise).convolve(grad, mirrored)
        if values.shape == shape:
            return values
        result[both + places] = values
    return result


def _phases(slide: Slide) -> list[tuple[slice, slice, Slide]]:
    """Some elements, the taps that read them, and their windows over the gradient."""
    if slide.stride == 1:
        return [(slice(None), slice(None), slide.mirrored())]
    phases = []
    for start in range(min(slide.stride, slide.size)):
        last_window, first_tap = divmod(start + slide.before, slide.stride)
        taps = len(range(first_tap, slide.kernel, slide.stride))
        count = len(range(start, slide.size, slide.stride))
        mirrored = Slide(slide.windows, taps, 1, 1, taps - 1 - last_window, count)
        places, own_taps = (slice(first, None, slide.stride) for first in (start, first_tap))
        phases.append((places, own_taps, mirrored))
    return phases


def weight_gradient(x: Array, grad: Array, slides: Slides, is_depthwise: bool) -> Array:
    kernel, channels = kernel_shape(slides), x.shape[1]
    if is_depthwise:
        total = _summed(_by_channel, x, grad, slides, _BLOCK // (4 * channels))
        return np.ascontiguousarray(np.moveaxis(total, -1, 0))[:, None]
    # Not by Winograd's method, which would turn an exact 0 into noise that Adam then scales up.
    limit = max(_BLOCK // (math.prod(kernel) * channels), _LEAST_ROWS)
    total = _summed(_by_rows, x, grad, slides, limit).reshape(-1, *kernel, channels)
    return np.ascontiguousarray(np.moveaxis(total, -1, 1))


def _summed(way: Way, x: Array, grad: Array, slides: Slides, limit: int) -> Array:
    """The sum over blocks of windows. Each thread has a run of them, so the order is fixed."""
    samples = -(-len(x) // threads.count())
    listed = list(blocks(len(x), slides, min(limit, samples * math.prod(window_counts(slides)))))
    runs = threads.runs(len(listed), -(-len(listed) // threads.count()))
    totals: dict[int, Array] = {}

    def of_block(block: Block) -> Array:
        return way(x[block.samples], np.moveaxis(grad[block.region], 1, -1), block.slides)

    def add_up(run: slice) -> None:
        totals[run.start] = _total(map(of_block, listed[run]))

    threads.share(add_up, runs)
    return _total(totals[run.start] for run in runs)


def _total(terms: Iterable[Array]) -> Array:
    return functools.reduce(operator.iadd, terms)


def _by_rows(x: Array, grad: Array, slides: Slides) -> Array:
    rows = grad.reshape(-1, grad.shape[-1])
    return np.asarray(rows.T @ windows_of(x, slides).reshape(len(rows), -1))


def _by_channel(x: Array, grad: Array, slides: Slides) -> Array:
    windows, rank = windows_of(x, slides), len(slides)
    outer, taps = "nab"[:rank], "ijk"[:rank]
    if slides[-1].stride > 1:
        return np.asarray(np.einsum(f"{outer}w{taps}c,{outer}wc->{taps}c", windows, grad))
    # A whole row of windows is one long run for NumPy.
    windows = np.moveaxis(windows, rank, -2)
    runs = (array.reshape(*array.shape[:-2], -1) for array in (windows, grad))
    by_column = np.einsum(f"{outer}{taps}c,{outer}c->{taps}c", *runs)
    return np.asarray(by_column.reshape(*kernel_shape(slides), -1, x.shape[1]).sum(-2))
