"""Reductions over windows and their gradients, along any number of spatial axes.

Arrays are in the standard order of `layouts`, with any strides.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

import numpy as np

from ...values.dtypes import is_float, largest_finite
from ...values.types import Array
from ..gradient_tools.inactive_units import zero_unless
from ..numerics.axes import reduce_along
from .layouts import allocate, is_channels_last
from .slides import Slices, Slide, Slides, kernel_shape, taps, window_counts

Divisor: TypeAlias = Literal["elements", "window", "one"]

_BLOCK_BYTES = 1 << 19
_LONGEST_RUN = 512
_LONG_CHANNELS, _FEW_TAPS = 16, 9  # with these, a pass for each tap beats finding positions
_TAPS_FOR_A_WINDOW = 8  # passes over this many taps cost as much as reducing one window
_BOTH = (slice(None), slice(None))


def pool(x: Array, slides: Slides, combine: np.ufunc, identity: float) -> Array:
    """Each window reduced by an associative ufunc. Padding counts as `identity`."""
    output = allocate((*x.shape[:2], *window_counts(slides)), x.dtype, is_channels_last(x))
    if few := _few_windows(slides):
        for window, elements in few:
            output[window] = reduce_along(
                combine, x[elements], tuple(range(2, x.ndim)), keepdims=True
            )
        return output
    for block in _blocks(x):
        part = x[block]
        # One axis at a time takes the sum of the kernel's sizes in passes, not their product.
        for axis, slide in enumerate(slides, 2):
            shape = (*part.shape[:axis], slide.windows, *part.shape[axis + 1 :])
            target = output[block] if axis == x.ndim - 1 else np.empty_like(part, shape=shape)
            _pool_axis(part.swapaxes(0, axis), target.swapaxes(0, axis), slide, combine, identity)
            part = target
    return output


@functools.lru_cache(maxsize=256)
def _few_windows(slides: Slides) -> Sequence[tuple[Slices, Slices]]:
    """List each window's position and elements, if there are few enough to reduce one by one."""
    counts, steps = window_counts(slides), sum(min(one.kernel, one.size) for one in slides)
    if _TAPS_FOR_A_WINDOW * math.prod(counts) > steps or _has_empty_windows(slides):
        return []
    return [
        (
            (*_BOTH, *(slice(at, at + 1) for at in place)),
            (*_BOTH, *map(Slide.window, slides, place)),
        )
        for place in np.ndindex(counts)
    ]


def _for_long_sums(x: Array, terms: int) -> Array:
    """`x` in a dtype in which a running total of so many terms does not drift."""
    return x.astype(np.promote_types(x.dtype, np.float64)) if terms > _LONGEST_RUN else x


def coverage(slides: Slides) -> Array:
    """How many elements of the input each window holds."""
    return functools.reduce(np.multiply.outer, [slide.coverage() for slide in slides])


def sum_pool_gradient(grad: Array, slides: Slides) -> Array:
    """The gradient of the windows' sums: each element gets that of every window it is in."""
    if few := _few_windows(slides):
        total = np.zeros_like(grad, shape=(*grad.shape[:2], *(slide.size for slide in slides)))
        for window, covered in few:
            total[covered] += grad[window]
        return total
    for axis, slide in enumerate(slides, 2):
        total = np.zeros_like(grad, shape=(*grad.shape[:axis], slide.size, *grad.shape[axis + 1 :]))
        for _, windows, elements in slide.reads():
            part = total.swapaxes(0, axis)[elements]
            part += grad.swapaxes(0, axis)[windows]
        grad = total
    return grad


def divisors(slides: Slides, divisor: Divisor) -> Array:
    """What each window's sum is divided by."""
    if divisor == "elements":
        return coverage(slides)
    return np.asarray(math.prod(kernel_shape(slides)) if divisor == "window" else 1, np.float64)


def average_pool(x: Array, slides: Slides, divisors: Array) -> Array:
    sums = pool(_for_long_sums(x, max(kernel_shape(slides))), slides, np.add, 0)
    sums /= divisors.astype(sums.dtype)
    return sums.astype(x.dtype, copy=False)


def average_pool_gradient(grad: Array, slides: Slides, divisors: Array) -> Array:
    """Share each window's gradient among its elements. The result may have a wider dtype."""
    shares = grad / np.maximum(divisors, 1).astype(grad.dtype)
    return sum_pool_gradient(_for_long_sums(shares, max(kernel_shape(slides))), slides)


def max_pool(x: Array, slides: Slides) -> Array:
    """The maximum of each window. One of nothing but padding gives the lowest finite value."""
    if not is_float(x.dtype):
        return pool(x, slides, np.maximum, 0 if x.dtype.kind == "b" else np.iinfo(x.dtype).min)
    return _with_finite_padding(pool(x, slides, np.maximum, -np.inf), slides)


def weighted_max_pool(x: Array, weights: Array, slides: Slides) -> Array:
    """`max_pool` of floats, with `weights` (channels, *kernel) added to each window."""
    output = np.full_like(x, -np.inf, shape=(*x.shape[:2], *window_counts(slides)))
    for tap, windows, elements in taps(slides):
        best = output[_BOTH + windows]
        weight = np.moveaxis(weights, 0, -1)[tap].reshape(-1, *[1] * len(slides))
        np.maximum(best, x[_BOTH + elements] + weight, out=best)
    return _with_finite_padding(output, slides)


def _with_finite_padding(maxima: Array, slides: Slides) -> Array:
    if _has_empty_windows(slides):
        maxima[..., coverage(slides) == 0] = -largest_finite(maxima.dtype)
    return maxima


def max_positions(x: Array, slides: Slides) -> Array:
    """Where each window's first maximum is, as a flat index into the spatial axes.

    It is -1 for a window of nothing but padding.
    """
    if x.size and (few := _few_windows(slides)):
        numbers = np.arange(math.prod(x.shape[2:])).reshape(1, 1, *x.shape[2:])
        firsts = [numbers[at].take(x[at].reshape(*x.shape[:2], -1).argmax(-1)) for _, at in few]
        return np.stack(firsts, -1).reshape(*x.shape[:2], *window_counts(slides))
    maxima = max_pool(x, slides)
    has_nan = is_float(x.dtype) and np.isnan(maxima).any()
    count = math.prod(len(slide.live_taps()) for slide in slides)
    # Earlier taps score higher, so a running maximum finds the first without branching.
    scores = np.zeros_like(maxima, np.min_scalar_type(count))
    for number, (_, windows, elements) in enumerate(taps(slides)):
        values, best = x[_BOTH + elements], scores[_BOTH + windows]
        hits = values == maxima[_BOTH + windows]
        if has_nan:
            hits |= np.isnan(values)
        np.maximum(best, hits.view(np.uint8) * scores.dtype.type(count - number), out=best)
    offsets, corners = _flat_geometry(slides)
    positions: Array = offsets.take(scores)
    positions += corners
    if _has_empty_windows(slides):
        positions[scores == 0] = -1
    return positions


def argmax_pool(x: Array, slides: Slides) -> Array:
    """`max_positions`, a block at a time."""
    positions = np.empty((*x.shape[:2], *window_counts(slides)), np.int64)
    for block in _blocks(x):
        positions[block] = max_positions(x[block], slides)
    return positions


def max_pool_gradient(x: Array, grad: Array, slides: Slides) -> Array:
    """The gradient of `max_pool`: that of each window goes to its first maximum."""
    result = allocate(x.shape, grad.dtype, is_channels_last(x))
    if (
        is_channels_last(x)
        and x.shape[1] >= _LONG_CHANNELS
        and math.prod(kernel_shape(slides)) <= _FEW_TAPS
    ):
        for block in _blocks(x):
            _route_by_taps(result[block], x[block], grad[block], slides)
        return result
    area = math.prod(x.shape[2:])
    for block in _blocks(x):
        part = x[block]
        positions = max_positions(part, slides)
        # Each plane has a spare bin ahead of it, for the position -1.
        bins = np.zeros((*part.shape[:2], area + 1), grad.dtype)
        positions += np.arange(1, bins.size + 1, area + 1).reshape(
            *part.shape[:2], *[1] * len(slides)
        )
        np.add.at(bins.reshape(-1), positions.reshape(-1), grad[block].reshape(-1))
        result[block] = bins[..., 1:].reshape(part.shape)
    return result


def _route_by_taps(out: Array, x: Array, grad: Array, slides: Slides) -> None:
    """Send each window's gradient to its first maximum, by one pass for each tap."""
    maxima = max_pool(x, slides)
    are_open = np.ones_like(maxima, bool)
    has_nan = is_float(x.dtype) and np.isnan(maxima).any()
    out[...] = 0
    for _, windows, elements in taps(slides):
        values, waiting = x[_BOTH + elements], are_open[_BOTH + windows]
        hits = values == maxima[_BOTH + windows]
        if has_nan:
            hits |= np.isnan(values)
        hits &= waiting
        waiting ^= hits
        out[_BOTH + elements] += zero_unless(grad[_BOTH + windows], hits)


@np.errstate(under="ignore")
def norm_pool(x: Array, slides: Slides, p: int) -> Array:
    """The p-norm of each window."""
    sizes = np.abs(x)
    # Powers relative to each window's largest element neither overflow nor all vanish.
    scales = pool(sizes, slides, np.maximum, 0)
    scales[(scales == 0) | ~np.isfinite(scales)] = 1
    sums = _for_long_sums(np.zeros_like(scales), math.prod(kernel_shape(slides)))
    for _, windows, elements in taps(slides):
        sums[_BOTH + windows] += (sizes[_BOTH + elements] / scales[_BOTH + windows]) ** p
    return np.asarray(sums ** (1 / p) * scales, x.dtype)


@np.errstate(under="ignore")
def norm_pool_gradient(x: Array, grad: Array, slides: Slides, p: int) -> Array:
    """The gradient of `norm_pool`, which is taken as 0 at an element that is 0."""
    norms, sizes = norm_pool(x, slides, p), np.abs(x)
    norms[norms == 0] = 1
    result = _for_long_sums(np.zeros_like(x), math.prod(kernel_shape(slides)))
    for _, windows, elements in taps(slides):
        shares = (sizes[_BOTH + elements] / norms[_BOTH + windows]) ** (p - 1)
        result[_BOTH + elements] += shares * grad[_BOTH + windows]
    return np.asarray(zero_unless(result, x != 0) * np.sign(x), x.dtype)


def _blocks(x: Array) -> Iterator[Slices]:
    """Cache-sized runs of samples, or of one sample's channels if those lie apart."""
    budget = min(_BLOCK_BYTES, max(_BLOCK_BYTES // 8, x.nbytes // 4))
    planes = max(1, budget // max(1, x.itemsize * math.prod(x.shape[2:])))
    channels = max(1, x.shape[1] if is_channels_last(x) else min(planes, x.shape[1]))
    samples = max(1, planes // channels)
    for sample in range(0, len(x), samples):
        for channel in range(0, x.shape[1], channels):
            yield slice(sample, sample + samples), slice(channel, channel + channels)


def _pool_axis(x: Array, target: Array, slide: Slide, combine: np.ufunc, identity: float) -> None:
    """Reduce the windows along the first axis into `target`."""
    whole: list[Array] = []
    partial: list[tuple[Array, Array]] = []
    for _, windows, elements in slide.reads():
        if windows == slice(0, slide.windows):
            whole.append(x[elements])
        else:
            partial.append((target[windows], x[elements]))
    if len(whole) > 1:
        combine(whole.pop(), whole.pop(), out=target)
    else:
        target[...] = whole.pop() if whole else identity
    for part, values in [*((target, values) for values in whole), *partial]:
        combine(part, values, out=part)


@functools.lru_cache(maxsize=256)
def _has_empty_windows(slides: Slides) -> bool:
    return not all(slide.coverage().all() for slide in slides)


def _flat_geometry(slides: Slides) -> tuple[Array, Array]:
    """In flat indices: the offset of the tap with each score, and the start of each window."""
    offsets = corners = np.zeros((), np.intp)
    for slide in slides:
        starts = np.arange(slide.windows) * slide.stride - slide.before
        steps = np.array(slide.live_taps(), np.intp) * slide.dilation
        offsets = np.add.outer(offsets * slide.size, steps)
        corners = np.add.outer(corners * slide.size, starts)
    return np.append(offsets, 0)[::-1], corners
