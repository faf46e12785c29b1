"""The geometry of sliding windows, also for sizes that only a run can tell."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .....ir.variable import Variable
from .....kernels.windows.definitions import needed_padding
from .....kernels.windows.geometry import Windows, nd4j_windows, windows_of
from .....ops.catalogue import catalogue
from ....conversion import tools
from . import onnx, shapes

Ints: TypeAlias = Sequence[int]


class Window(NamedTuple):
    """For each spatial axis. The padding may be negative, or a Variable."""

    kernel: Sequence[Any]
    strides: Ints
    dilations: Ints
    before: Sequence[Any]
    after: Sequence[Any]

    @property
    def pads(self) -> list[int] | None:
        """As an attribute, if the padding can be one."""
        pads = [*self.before, *self.after]
        return pads if all(isinstance(pad, int) and pad >= 0 for pad in pads) else None

    def unpadded(self) -> Window:
        return self._replace(before=[0] * len(self.kernel), after=[0] * len(self.kernel))


def moved(x: Variable, layout: str, wanted: str) -> Variable:
    return x if layout == wanted else catalogue.base.transpose(x, list(map(layout.index, wanted)))


def standard(layout: str) -> str:
    """ONNX's layout of the same axes."""
    leading = "NC" if "N" in layout else "OI"
    return leading + "".join(letter for letter in layout if letter not in leading)


def in_standard(x: Variable, layout: str) -> Variable:
    return moved(x, layout, standard(layout))


def window_over(
    sizes: Sequence[Any],
    kernel: Sequence[Any],
    reading: Callable[..., Windows] = nd4j_windows,
    **options: Any,
) -> Window:
    windows = reading(kernel, **options)
    return window_of(windows, needed_padding(windows, sizes))


def window_of(windows: Windows, ends: Sequence[tuple[Any, Any]]) -> Window:
    before, after = (list(map(tools.scalar, side)) for side in zip(*ends, strict=True))
    kernel, strides, dilations = zip(*(one[:3] for one in windows), strict=True)
    return Window(kernel, strides, dilations, before, after)


def padded(x: Variable, window: Window, value: Any = 0) -> Variable:
    """`x` has ONNX's layout."""
    if window.pads is not None and not any(window.pads):
        return x
    return tools.tensor(onnx.Pad(x, [0, 0, *window.before, 0, 0, *window.after], value))


def unfolded(x: Variable, window: Window, value: Any = 0) -> Variable:
    """Every window, in the shape (batch, channels, *windows, *taps)."""
    x, rank = padded(x, window, value), len(window.kernel)
    for at in reversed(range(rank)):
        offsets = (
            catalogue.base.range(tools.tensor(window.kernel[at], np.int64)) * window.dilations[at]
        )
        room = catalogue.base.size_at(x, at + 2) - (window.kernel[at] - 1) * window.dilations[at]
        starts = catalogue.base.range(0, room, window.strides[at])
        x = catalogue.base.gather(x, starts[:, None] + offsets, at + 2)
    return catalogue.base.transpose(
        x, [0, 1, *range(2, 2 * rank + 2, 2), *range(3, 2 * rank + 2, 2)]
    )


def spatial_sizes(x: Variable, rank: int) -> list[Any]:
    """`x` has ONNX's layout."""
    return [tools.scalar(catalogue.base.size_at(x, axis)) for axis in range(2, rank + 2)]


def columns(
    x: Variable,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: str,
    pad_value: float,
) -> Variable:
    """The windows start at `padding` in every mode."""
    sizes = spatial_sizes(x, 2)
    window = window_over(
        sizes,
        kernel_size,
        stride=stride,
        padding=padding if padding_mode == "valid" else 0,
        dilation=dilation,
        padding_mode=padding_mode,
    )
    if padding_mode == "same":
        ends = zip(sizes, kernel_size, stride, dilation, padding, strict=True)
        after = [(taps - 1) * gap - (size - 1) % step - pad for size, taps, step, gap, pad in ends]
        window = window._replace(before=padding, after=after)
    return catalogue.base.transpose(unfolded(x, window, pad_value), [0, 1, 4, 5, 2, 3])


def from_columns(x: Variable, size: Ints, stride: Ints, padding: Ints, dilation: Ints) -> Variable:
    """Each element is added to the pixel that it came from. Padding goes to a spare one."""
    batch, channels, *kernel, rows, columns = tools.sizes_of(x)
    ends = zip(size, kernel, (rows, columns), stride, dilation, padding, strict=True)
    after = [
        (count - 1) * step + (taps - 1) * gap + 1 - old - pad
        for old, taps, count, step, gap, pad in ends
    ]
    spare = tools.product(size)
    places = unfolded(
        shapes.numbered([1, 1, *size]), Window(kernel, stride, dilation, padding, after), spare
    )
    values = x.transpose(4, 5, 2, 3, 0, 1).reshape(
        tools.option([catalogue.base.size(places), batch, channels])
    )
    sums = catalogue.base.unsorted_segment_sum(values, places.reshape(-1), spare + 1)
    return sums[:-1].transpose(1, 2, 0).reshape(tools.option([batch, channels, *size]))


def image_patches(x: Variable, kernel_size: Ints, **options: Any) -> Variable:
    x = moved(x, "NHWC", "NCHW")
    window = window_over(spatial_sizes(x, 2), kernel_size, windows_of, **options)
    patches = catalogue.base.transpose(unfolded(x, window), [0, 2, 3, 4, 5, 1])
    sizes = tools.sizes_of(patches)
    return catalogue.base.reshape(patches, tools.option([*sizes[:3], tools.product(sizes[3:])]))


def upsampled(x: Variable, factors: Ints, first_axis: int) -> Variable:
    for axis, factor in enumerate(factors, first_axis):
        x = shapes.repeated(x, [factor], axis)
    return x


def _with_margins(x: Variable, margins: Variable, rank: int) -> Variable:
    """The spatial axes, which follow the first, grow or shrink by a pair of margins each."""
    ends, rest = tools.tensor(margins, np.int64), [0] * (tools.rank_of(x) - rank - 1)
    pads = tools.vector([0, ends[:, 0], *rest, 0, ends[:, 1], *rest])
    return tools.tensor(onnx.Pad(x, tools.option(pads)))


def space_to_batch(x: Variable, block_shape: shapes.Sizes, paddings: Variable) -> Variable:
    block = shapes.entries(block_shape)
    rank, x = len(block), _with_margins(x, paddings, len(block))
    batch, *sizes = tools.sizes_of(x)
    counts = [size // part for size, part in zip(sizes, block, strict=False)]
    pairs = [size for pair in zip(counts, block, strict=True) for size in pair]
    split = catalogue.base.reshape(x, tools.option([batch, *pairs, *sizes[rank:]]))
    shape = [batch * tools.product(block), *counts, *sizes[rank:]]
    return catalogue.base.reshape(split.transpose(_blocks_first(rank, split)), tools.option(shape))


def batch_to_space(x: Variable, block_shape: shapes.Sizes, crops: Variable) -> Variable:
    block = shapes.entries(block_shape)
    rank, (count, *sizes) = len(block), tools.sizes_of(x)
    batch = count // tools.product(block)
    split = catalogue.base.reshape(x, tools.option([*block, batch, *sizes]))
    mixed = catalogue.base.transpose(split, np.argsort(_blocks_first(rank, split)))
    grown = [size * part for size, part in zip(sizes, block, strict=False)]
    whole = catalogue.base.reshape(mixed, tools.option([batch, *grown, *sizes[rank:]]))
    return _with_margins(whole, -crops, rank)


def _blocks_first(rank: int, split: Variable) -> list[int]:
    within = range(2, 2 * rank + 1, 2)
    return [*within, *(axis for axis in range(tools.rank_of(split)) if axis not in within)]
