"""The gradients of a convolution for its input, its weights and its bias."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable

import numpy as np

from ....values.types import Array
from ...numerics import threads
from ...numerics.accurate_sums import accurate_sum
from ..columns import (
    Block,
    add_patches,
    blocks,
    channel_matrices,
    columns,
    gathers_channels_last,
    pointwise_picks,
)
from ..layouts import allocate, is_channels_last
from ..slides import Ints, Slide, Slides, kernel_shape, window_counts
from . import depthwise
from .forward import BLOCK, Filters, block_windows, store_product

_MOST_PHASES = 16
_LEAST_CHANNELS = 16  # for a depthwise gradient to be summed with the channels last
_BOTH = (slice(None), slice(None))


def input_gradient(
    grad: Array,
    weights: Array,
    slides: Slides,
    bias: Array | None = None,
    groups: int = 1,
    in_plan: bool = False,
) -> Array:
    """The transposed convolution, plus a bias. The `slides` lie over its result.

    A plan wants the channels last in memory, and allows Winograd's method.
    """
    shape = (len(grad), weights.shape[1] * groups, *(slide.size for slide in slides))
    is_empty = not (grad.size and math.prod(shape))
    if is_empty or not _is_worth_gathering(weights, slides, groups, in_plan):
        result = _scatter_products(grad, weights, slides, groups, shape)
        if bias is not None:
            result += bias.reshape(-1, *[1] * len(slides))
        return result
    channels_last = in_plan or is_channels_last(grad)

    def gathered(taps: Array, mirrored: Slides) -> Array:
        filters = Filters(_flip_filters(taps, groups), bias, groups, allows_winograd=in_plan)
        return filters.convolve(grad, mirrored, channels_last)

    if all(slide.stride == 1 for slide in slides):
        return gathered(weights, tuple(map(Slide.mirrored, slides)))
    # Elements that lie a stride apart are read by the same taps, so one convolution gives them.
    result = allocate(shape, grad.dtype, channels_last)
    unread = 0 if bias is None else bias.reshape(-1, *[1] * len(slides))
    for phases in itertools.product(*map(_phases, slides)):
        places, taps, mirrored = zip(*phases, strict=True)
        part = weights[_BOTH + taps]
        result[_BOTH + places] = gathered(part, mirrored) if part.size else unread
    return result


def _is_worth_gathering(weights: Array, slides: Slides, groups: int, in_plan: bool = False) -> bool:
    """Whether to gather windows of the output's gradient, rather than scatter into the input's."""
    if len(weights) > 2 * weights.shape[1] * groups and not pointwise_picks(slides):
        return False
    phases = math.prod(slide.stride for slide in slides)
    if phases > 1 and groups == 1 and not in_plan:
        return False  # each phase would copy its taps and the gradient to put the channels last
    if phases > _MOST_PHASES or any(min(slide.stride, slide.dilation) > 1 for slide in slides):
        return False
    # Gathering multiplies the weights by padding too, which an infinity would turn to NaN.
    return phases == 1 or math.isfinite(np.vdot(weights, weights))


def _phases(slide: Slide) -> list[tuple[slice, slice, Slide]]:
    """Split an axis into phases, each of which is the elements that lie a stride apart.

    For each phase, give its elements, the taps that read them, and their windows over the gradient.
    """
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


def _flip_filters(weights: Array, groups: int) -> Array:
    """Weights with inputs and outputs swapped in each group, and the kernel reversed."""
    outputs, depth, *kernel = weights.shape
    swapped = weights.reshape(groups, outputs // groups, depth, *kernel).swapaxes(1, 2)
    joined = swapped.reshape(groups * depth, outputs // groups, *kernel)
    return joined[:, :, *[slice(None, None, -1)] * len(kernel)]


def _scatter_products(
    grad: Array, weights: Array, slides: Slides, groups: int, shape: Ints
) -> Array:
    """Multiply the gradient by each tap, and add the products to the elements (col2im)."""
    depth, kernel, rank = weights.shape[1], kernel_shape(slides), len(slides)
    by_channel = groups == 1 and depth > slides[-1].windows // 2
    result = allocate(shape, grad.dtype, by_channel)
    result[...] = 0
    if not (grad.size and result.size):
        return result
    # One matrix for each tap keeps the values of a tap together, whichever axis runs fastest.
    filters = weights.reshape(groups, -1, depth, math.prod(kernel)).transpose(3, 0, 2, 1).copy()
    for block in blocks(len(grad), slides, block_windows(weights.shape, groups)):
        part = grad[block.region]
        rows, counts = channel_matrices(part, groups), (len(part), *part.shape[2:])
        if by_channel:
            values = (rows.mT @ filters.mT).mT
        else:
            values = filters.reshape(-1, rows.shape[1]) @ rows if groups == 1 else filters @ rows
        values = values.reshape(*kernel, shape[1], *counts)
        order = (rank + 1, rank, *range(rank), *range(rank + 2, values.ndim))
        add_patches(result[block.samples], values.transpose(order), block.slides)
    return result


def weight_gradient(x: Array, grad: Array, slides: Slides, groups: int = 1) -> Array:
    """Return the gradient of the weights.

    It never uses Winograd's method, which would turn an exact 0 into noise that Adam scales up.
    """
    shape = (grad.shape[1], x.shape[1] // groups, *kernel_shape(slides))
    if not (x.size and grad.size):
        return np.zeros(shape, x.dtype)
    if groups >= _LEAST_CHANNELS and shape[:2] == (groups, 1):

        def by_taps(block: Block) -> Array:
            return depthwise.weight_sums(x[block.samples], grad[block.region], block.slides)

        return _total(by_taps, len(x), slides, BLOCK // (4 * groups)).copy()
    is_last = groups == 1 and gathers_channels_last(x, slides)

    def by_columns(block: Block) -> Array:
        gathered = columns(x[block.samples], block.slides, groups, is_last)
        return _window_sums(grad[block.region], gathered)

    total = _total(by_columns, len(x), slides, block_windows(shape, groups))
    return np.ascontiguousarray(_as_weights(total, shape, is_last))


def gradients(
    x: Array, weights: Array, grad: Array, slides: Slides, groups: int = 1
) -> tuple[Array, Array]:
    """The gradients for input and weights, from one set of columns where that is faster."""
    if not (x.size and grad.size and groups == 1 and _is_worth_gathering(weights, slides, groups)):
        grad_x = input_gradient(grad, weights, slides, None, groups)
        return grad_x, weight_gradient(x, grad, slides, groups)
    flipped, mirrored = _flip_filters(weights, 1), tuple(map(Slide.mirrored, slides))
    is_last = gathers_channels_last(grad, mirrored)
    filters = Filters(flipped, None, 1).matrices(is_last)
    grad_x = allocate(x.shape, x.dtype, is_channels_last(x))

    def both(block: Block) -> Array:
        gathered = columns(grad[block.samples], block.slides, 1, is_last)
        store_product(grad_x[block.region], filters, gathered)
        return _window_sums(x[block.region], gathered)

    total = _total(both, len(x), mirrored, block_windows(flipped.shape, 1))
    return grad_x, _flip_filters(_as_weights(total, flipped.shape, is_last), 1)


def bias_gradient(grad: Array) -> Array:
    """Sum the gradient over all axes but the channels."""
    # Two sums are faster than one over scattered axes.
    return accurate_sum(accurate_sum(grad, 0), tuple(range(1, grad.ndim - 1)))


def _total(term: Callable[[Block], Array], batch: int, slides: Slides, limit: int) -> Array:
    """Add up `term` over all blocks.

    Each thread takes fixed blocks, so the result is repeatable.
    """
    workers = threads.count()
    share = -(-batch // workers) * math.prod(window_counts(slides))
    listed = blocks(batch, slides, min(limit, max(share, limit // 4)))
    runs, totals = threads.even_slices(len(listed), -(-len(listed) // workers)), {}

    def add_up(run: slice) -> None:
        totals[run.start] = functools.reduce(operator.iadd, map(term, listed[run]))

    threads.share(add_up, runs)
    return functools.reduce(operator.iadd, (totals[run.start] for run in runs))


def _window_sums(data: Array, columns: Array) -> Array:
    """Each channel of `data` times each row of its group's `columns`, summed over the windows."""
    channels = channel_matrices(data, len(columns))
    if columns.flags.c_contiguous and columns.shape[1] > channels.shape[1]:
        return np.asarray(columns @ channels.mT).mT  # BLAS is faster with the taller matrix first
    return np.asarray(channels @ columns.mT)


def _as_weights(sums: Array, shape: Ints, channels_last: bool) -> Array:
    """Rearrange the result of `_window_sums` into the standard order of weights."""
    if not channels_last:
        return sums.reshape(shape)
    return np.moveaxis(sums.reshape(shape[0], *shape[2:], shape[1]), -1, 1)
