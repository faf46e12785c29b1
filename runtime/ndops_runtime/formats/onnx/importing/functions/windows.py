"""The checks of a window's attributes, and the places that its taps read or write."""

from __future__ import annotations

import itertools
from typing import Any, TypeAlias

import numpy as np

from .....ir.variable import Variable
from .....kernels.windows.definitions import needed_padding, with_padding
from .....kernels.windows.geometry import windows_of
from .....ops.catalogue import catalogue
from .....values.specs import same_shape
from ....conversion import tools

Ints: TypeAlias = list[int] | None
_MODES = {"NOTSET": "valid", "": "valid", "VALID": "valid"}
_MODES |= {"SAME_UPPER": "same", "SAME_LOWER": "same_lower"}


def padding_mode(auto_pad: str, pads: Ints) -> Any:
    if auto_pad not in _MODES:
        tools.refuse(f"auto_pad={auto_pad!r} is not supported")
    if auto_pad not in ("NOTSET", "") and any(pads or ()):
        tools.refuse(f"it has both auto_pad={auto_pad} and pads")
    return _MODES[auto_pad]


def checked_weights(weights: Variable, kernel_shape: Ints) -> Variable:
    if kernel_shape:
        same_shape(weights.shape, (None, None, *kernel_shape), "by kernel_shape, the weights")
    return weights


def checked_input(x: Variable, kernel_shape: list[int]) -> Variable:
    x.spec.dims(len(kernel_shape) + 2, "by kernel_shape, the input")
    return x


def sum_in_order(x: Variable, kernel: list[int], **window: Any) -> Any:
    """Each window's sum, with its terms added one by one, row after row."""
    windows = windows_of(kernel, dilation=(1,), **window)
    padded = with_padding(x, needed_padding(windows, tools.sizes_of(x)[2:]))
    taps_by_axis = [
        [slice(tap, tap + 1 - one.kernel or None, one.stride) for tap in range(one.kernel)]
        for one in windows
    ]
    return sum(padded[:, :, *tap] for tap in itertools.product(*taps_by_axis))


def tap_places(
    kernel: list[Any], counts: list[Any], strides: Ints, pads: Ints, dilations: Ints
) -> list[Variable]:
    """For each axis, where each tap of each window lies. They broadcast to (taps, *counts)."""
    rank, places = len(kernel), []
    taps = tools.steps(tools.product(kernel))[(slice(None), *[None] * rank)]
    for axis in range(rank):
        own = taps // tools.product(kernel[axis + 1 :]) % kernel[axis]
        starts = tools.steps(counts[axis])[(slice(None), *[None] * (rank - 1 - axis))]
        stride, dilation = (steps[axis] if steps else 1 for steps in (strides, dilations))
        places.append(starts * stride + own * dilation - (pads[axis] if pads else 0))
    return places


def col2im(
    columns: Variable, image_shape: Variable, block_shape: Variable, **window: Any
) -> Variable:
    base, rank = catalogue.base, image_shape.spec.size or block_shape.spec.size
    if rank is None:
        tools.refuse("it needs the length of image_shape, which is not known")
    sizes, kernel = (
        [tools.scalar(listed[axis]) for axis in range(rank)]
        for listed in (image_shape, block_shape)
    )
    windows = windows_of(
        kernel,
        stride=tuple(window["strides"] or [1]),
        padding=tuple(window["pads"] or [0]),
        dilation=tuple(window["dilations"] or [1]),
        padding_mode="valid",
    )
    counts = [one.count(size) for one, size in zip(windows, sizes, strict=True)]
    flat: Any = 0
    is_inside: Any = True
    for places, size in zip(tap_places(kernel, counts, **window), sizes, strict=True):
        flat, is_inside = flat * size + places, (places >= 0) & (places < size) & is_inside
    batch, depth, _ = tools.sizes_of(columns)
    channels, area = depth // tools.product(kernel), tools.product(sizes)
    # What falls on padding goes to one more row, which is dropped.
    rows = base.reshape(base.select(is_inside, flat, tools.tensor(area, np.int64)), -1)
    planes = base.reshape(columns, tools.option([batch * channels, base.size(rows)]))
    totals = base.unsorted_segment_sum(base.transpose(planes), rows, area + 1)
    return base.reshape(base.transpose(totals[:-1]), tools.option([batch, channels, *sizes]))
