"""Convolution and its two gradients, along any number of spatial axes.

Arrays are in the standard order of `layouts`, with any strides, and all float32 or all float64.
With `groups`, weights are (outputs, channels / groups, *kernel), and each run of
outputs / groups filters reads its own run of channels.
"""

from __future__ import annotations

import math

import numpy as np

from ...values.types import Array
from ..summing import summed
from .columns import add_patches, blocks, column_blocks
from .layouts import allocate, is_channels_last
from .slides import Slides, kernel_shape, window_counts

_LEAST_BLOCK_BYTES = 1 << 17
_CACHE_BYTES = 1 << 21
_LEAST_DIRECT_WINDOWS = 256


def convolve(
    x: Array,
    weights: Array,
    slides: Slides,
    bias: Array | None = None,
    groups: int = 1,
    channels_last: bool = False,
) -> Array:
    """The dot product of each window with each filter, plus that filter's bias.

    `channels_last` is the result's order in memory, which spares the caller a copy.
    """
    shape = (len(x), len(weights), *window_counts(slides))
    output = allocate(shape, x.dtype, channels_last)
    if output.size and weights.size:
        filters = _filter_matrices(weights, groups)
        limit = _block_limit(x, output, weights, groups)
        for block, columns in column_blocks(x, slides, groups, limit):
            _store_product(output[block.region], filters, columns, bias)
    else:
        output[...] = 0 if bias is None else bias.reshape(-1, *[1] * len(slides))
    return output


def input_gradient(grad: Array, weights: Array, slides: Slides, groups: int = 1) -> Array:
    """The gradient of `convolve` for its input."""
    if _is_worth_mirroring(weights, slides, groups):
        flipped = _flipped(weights, groups)
        return convolve(grad, flipped, _mirrored(slides), None, groups, is_channels_last(grad))
    depth, kernel, rank = weights.shape[1], kernel_shape(slides), len(slides)
    shape = (len(grad), depth * groups, *(slide.size for slide in slides))
    by_channel = groups == 1 and depth > slides[-1].windows // 2
    result = allocate(shape, grad.dtype, by_channel)
    result[...] = 0
    if not (grad.size and result.size):
        return result
    # One matrix for each tap keeps the values of a tap together, whichever axis runs fastest.
    filters = _filter_matrices(weights, groups).reshape(groups, -1, math.prod(kernel), depth)
    filters = np.ascontiguousarray(filters.transpose(2, 0, 3, 1))
    for block in blocks(len(grad), slides, _block_limit(result, grad, weights, groups)):
        part = grad[block.region]
        rows, counts = _channel_matrices(part, groups), (len(part), *part.shape[2:])
        if by_channel:
            values = (rows.swapaxes(1, 2) @ filters.swapaxes(2, 3)).swapaxes(2, 3)
        else:
            values = filters.reshape(-1, rows.shape[1]) @ rows if groups == 1 else filters @ rows
        values = np.moveaxis(values.reshape(*kernel, shape[1], *counts), (rank + 1, rank), (0, 1))
        add_patches(result[block.samples], values, block.slides)
    return result


def transposed(
    x: Array, weights: Array, slides: Slides, bias: Array | None, groups: int = 1
) -> Array:
    """The transposed convolution, plus a bias. The `slides` lie over its result."""
    output = input_gradient(x, weights, slides, groups)
    if bias is not None:
        output += bias.reshape(-1, *[1] * len(slides))
    return output


def weight_gradient(x: Array, grad: Array, slides: Slides, groups: int = 1) -> Array:
    """The gradient of `convolve` for its weights."""
    kernel, depth = kernel_shape(slides), x.shape[1] // groups
    total = np.zeros((groups, grad.shape[1] // groups, math.prod(kernel) * depth), x.dtype)
    if grad.size and total.size:
        limit = _block_limit(x, grad, total, groups)
        for block, columns in column_blocks(x, slides, groups, limit):
            total += _window_sums(grad[block.region], columns)
    return np.moveaxis(total.reshape(grad.shape[1], *kernel, depth), -1, 1)


def gradients(
    x: Array, weights: Array, grad: Array, slides: Slides, groups: int = 1
) -> tuple[Array, Array]:
    """The gradients for input and weights, from one set of columns where that is faster."""
    if not (x.size and grad.size and _is_worth_mirroring(weights, slides, groups)):
        grad_x = input_gradient(grad, weights, slides, groups)
        return grad_x, weight_gradient(x, grad, slides, groups)
    flipped = _flipped(weights, groups)
    filters = _filter_matrices(flipped, groups)
    grad_x = allocate(x.shape, x.dtype, is_channels_last(x))
    total = np.zeros(filters.shape, x.dtype)
    limit = _block_limit(grad, x, flipped, groups)
    for block, columns in column_blocks(grad, _mirrored(slides), groups, limit):
        _store_product(grad_x[block.region], filters, columns)
        total += _window_sums(x[block.region], columns)
    grad_flipped = np.moveaxis(total.reshape(len(flipped), *kernel_shape(slides), -1), -1, 1)
    return grad_x, _flipped(grad_flipped, groups)


def bias_gradient(grad: Array) -> Array:
    """The gradient of `convolve` for its bias, as a vector."""
    # Two sums are faster than one over scattered axes.
    return summed(summed(grad, 0), tuple(range(1, grad.ndim - 1)))


def _block_limit(x: Array, output: Array, weights: Array, groups: int) -> int:
    """How many windows to take at once: to fit the cache, and be small beside the operands."""
    budget = min(_CACHE_BYTES, max(_LEAST_BLOCK_BYTES, (x.nbytes + output.nbytes) // 3))
    budget = max(budget, weights.nbytes)  # every block reads all the weights
    per_window = weights.size // output.shape[1] * groups + output.shape[1]
    return int(budget // (per_window * x.itemsize))


def _is_worth_mirroring(weights: Array, slides: Slides, groups: int) -> bool:
    """Whether to gather windows of the output's gradient, rather than scatter into the input's."""
    is_narrow = len(weights) <= 2 * weights.shape[1] * groups
    return is_narrow and all(slide.stride == 1 for slide in slides)


def _mirrored(slides: Slides) -> Slides:
    return tuple(slide.mirrored() for slide in slides)


def _flipped(weights: Array, groups: int) -> Array:
    """Weights with inputs and outputs swapped in each group, and the kernel reversed."""
    outputs, depth, *kernel = weights.shape
    swapped = weights.reshape(groups, outputs // groups, depth, *kernel).swapaxes(1, 2)
    joined = swapped.reshape(groups * depth, outputs // groups, *kernel)
    return np.flip(joined, tuple(range(2, weights.ndim)))


def _filter_matrices(weights: Array, groups: int) -> Array:
    """(groups, filters of a group, taps * channels of a group)."""
    filters = np.ascontiguousarray(weights.transpose(0, *range(2, weights.ndim), 1))
    return filters.reshape(groups, len(weights) // groups, -1)


def _channel_matrices(data: Array, groups: int) -> Array:
    """(groups, channels of a group, samples * positions)."""
    depth = data.shape[1] // groups
    if groups == 1 and is_channels_last(data):
        return data.transpose(0, *range(2, data.ndim), 1).reshape(1, -1, depth).swapaxes(1, 2)
    return data.swapaxes(0, 1).reshape(groups, depth, -1)


def _window_sums(data: Array, columns: Array) -> Array:
    """Each channel of `data` times each row of its group's `columns`, summed over the windows."""
    channels = _channel_matrices(data, len(columns))
    if columns.shape[1] > channels.shape[1]:  # BLAS is faster with the taller matrix first
        return np.asarray(columns @ channels.mT).mT
    return np.asarray(channels @ columns.mT)


def _store_product(
    target: Array, filters: Array, columns: Array, bias: Array | None = None
) -> None:
    samples, outputs, *counts = target.shape
    windows, is_planar = math.prod(counts), target[0, 0].flags.c_contiguous
    if windows >= _LEAST_DIRECT_WINDOWS and is_planar and columns.flags.c_contiguous:
        # A product for each sample goes straight to its place.
        by_sample = columns.reshape(len(filters), -1, samples, windows).transpose(2, 0, 1, 3)
        np.matmul(filters, by_sample, out=target.reshape(samples, len(filters), -1, windows))
        if bias is not None:
            target += bias.reshape(-1, *[1] * len(counts))
        return
    # BLAS is a third slower when only its second operand is transposed.
    if len(filters) == 1 and (is_channels_last(target) or not columns.flags.c_contiguous):
        product = (columns[0].T @ filters[0].T).T
    else:
        product = (filters @ columns).reshape(outputs, -1)
    if bias is not None:
        product += bias.reshape(-1, 1)
    by_channel = target.swapaxes(0, 1)
    by_channel[...] = product.reshape(by_channel.shape)
