"""Two methods for filters that read few channels, as depthwise ones do.

Gathering all their windows (im2col) would copy each element once for each multiplication.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ....values.types import Array
from ..columns import frame, patches
from ..layouts import to_channels_last
from ..slides import Slide, Slides, kernel_shape, window_counts

_SCRATCH = 2**17  # elements
_MOST_FILTERS = 8  # in a group; with more, gathering all the taps is faster


def suits_taps(windows: int, slides: Slides) -> bool:
    """Whether `weighted_sums_to` is faster than `shifted_sums_to`.

    The latter costs as much as about a dozen taps, and one call of BLAS for each channel.
    """
    extra_taps = math.prod(kernel_shape(slides)) - 12 * slides[-1].stride
    return extra_taps * windows < 1000 or len(slides) == 1 or not suits_shifts(1, 1, slides)


def weighted_sums_to(out: Array, x: Array, slides: Slides, taps: Array) -> None:
    """One filter for each channel, with the channels last in memory, and a pass for each tap.

    `taps` are (*kernel, channels). For a stride of 1, the channels repeat for a row of windows.
    """
    windows, rank = _windows(x, slides), len(slides)
    target = to_channels_last(out).reshape(*windows.shape[: -1 - rank], -1)
    axes = [*range(rank + 1)]
    np.einsum(windows, [..., *axes], taps, axes, [..., rank], out=target)


def weight_sums(x: Array, grad: Array, slides: Slides) -> Array:
    """The gradient of `weighted_sums_to` for its taps, as (channels, 1, *kernel)."""
    windows, rank = _windows(x, slides), len(slides)
    grads = np.ascontiguousarray(to_channels_last(grad)).reshape(*windows.shape[: -1 - rank], -1)
    axes = [*range(windows.ndim)]
    places, taps = axes[: -1 - rank], axes[-1 - rank :]
    sums = np.einsum(windows, axes, grads, [*places, axes[-1]], taps)
    by_channel: Array = sums.reshape(*kernel_shape(slides), -1, x.shape[1]).sum(-2)
    return np.moveaxis(by_channel, -1, 0)[:, None]


def _windows(x: Array, slides: Slides) -> Array:
    """View `x` as (samples, *windows, *kernel, channels).

    At stride 1, the last windows' axis is merged with the channels.
    """
    rank = len(slides)
    kernel, (*outer, row) = range(2, 2 + rank), range(2 + rank, 2 + 2 * rank)
    view = patches(x, slides, 0, channels_last=True)
    if slides[-1].stride > 1:
        return view.transpose(0, *outer, row, *kernel, 1)
    view = view.transpose(0, *outer, *kernel, row, 1)
    return view.reshape(*view.shape[:-2], -1)


def suits_shifts(depth: int, filters: int, slides: Slides) -> bool:
    """Whether `shifted_sums_to` is fast for groups of `depth` channels and `filters` filters."""
    *outer, row = kernel_shape(slides)
    is_dense = slides[-1].reach <= 2.5 * slides[-1].windows and row > slides[-1].stride
    return is_dense and filters <= _MOST_FILTERS and 2 * filters <= max(depth * math.prod(outer), 2)


def block_windows(depth: int, filters: int, slides: Slides) -> int:
    """How many windows of one group `shifted_sums_to` can work on within the cache."""
    *outer, row = kernel_shape(slides)
    return _SCRATCH // ((depth * math.prod(outer) + filters * row) * slides[-1].stride)


class ByLastTap(NamedTuple):
    matrices: Array
    """(groups, filters of a group * taps of the last axis, channels of a group * other taps + 1).

    The last column holds the bias, in the row of each filter's second tap.
    """
    are_finite: bool


def by_last_tap(weights: Array, bias: Array | None, groups: int) -> ByLastTap:
    rows = weights.reshape(len(weights), -1, weights.shape[-1]).mT
    matrices = np.zeros((*rows.shape[:2], rows.shape[2] + 1), weights.dtype)
    matrices[..., :-1] = rows
    matrices[:, 1, -1] = 0 if bias is None else bias
    are_finite = math.isfinite(np.vdot(matrices, matrices))
    return ByLastTap(matrices.reshape(groups, -1, matrices.shape[2]), are_finite)


def shifted_sums_to(out: Array, x: Array, slides: Slides, filters: ByLastTap) -> None:
    """Gather only the taps of the outer axes, and add up those of the last axis afterwards.

    A product with the filters makes one row of terms for each tap of the last axis. A window's
    sum takes each of those rows one step further along, which a view can do.
    """
    (*outer, row), (groups, _, height), rank = slides, filters.matrices.shape, len(slides)
    depth, count = x.shape[1] // groups, out.shape[1] // groups
    width = _row_width(row, filters.are_finite)
    counts, windows = (len(x), *window_counts(slides[:-1]), width), out.size // out.shape[1]
    most = max(block_windows(depth, count, slides) // windows, 1)
    run, length = -(-groups // -(-groups // most)), math.prod(counts)

    # Each run of groups passes through the same scratch arrays.
    whole_rows = (*outer, Slide(row.size, 1, 1, 1, row.before, width))
    source, inside, view = frame((len(x), run * depth), x.dtype, whole_rows, 0, False)
    view = view.transpose(1, *range(2, 2 + rank), 0, *range(2 + rank, view.ndim))
    view = view.reshape(run, depth, *view.shape[1:])
    gathered = np.empty((run, height, length), x.dtype)
    gathered[:, -1] = 1
    taps = gathered[:, :-1].reshape(view.shape)
    flat = np.empty(run * count * row.kernel * length + row.span, x.dtype)
    flat[-row.span :] = 0
    terms = flat[: -row.span].reshape(run, -1, length)
    steps = [step * x.itemsize for step in (row.kernel * length, length + row.dilation, 1)]
    shifted: Array = np.ndarray((run * count, row.kernel, length), x.dtype, flat, 0, steps)
    ones, sums = np.ones(row.kernel, x.dtype), np.empty((run * count, length), x.dtype)
    results = sums.reshape(-1, *counts)[..., : row.windows * row.stride : row.stride].swapaxes(0, 1)

    x = x[source]
    for start in (*range(0, groups - run, run), groups - run):
        inside[...] = x[:, start * depth : (start + run) * depth]
        taps[...] = view
        np.matmul(filters.matrices[start : start + run], gathered, out=terms)
        np.matmul(ones, shifted, out=sums)
        out[:, start * count : (start + run) * count] = results


def _row_width(row: Slide, are_finite: bool) -> int:
    """Return the length of a padded row, which may share its last zeros with the next row.

    The next row may belong to another filter, so rows share zeros only if no infinite tap could
    turn them into NaN. The second tap holds the bias, so only later taps may read the shared zeros.
    """
    after = row.reach - row.before - row.size
    shared = min(row.before, after, row.span - 1 - row.dilation) if are_finite else 0
    return row.reach - max(shared, 0)
