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
from . import onnx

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


def to_layout(x: Variable, layout: str, wanted: str) -> Variable:
    return x if layout == wanted else catalogue.base.transpose(x, list(map(layout.index, wanted)))


def onnx_layout(layout: str) -> str:
    """ONNX's layout of the same axes."""
    leading = "NC" if "N" in layout else "OI"
    return leading + "".join(letter for letter in layout if letter not in leading)


def to_onnx_layout(x: Variable, layout: str) -> Variable:
    return to_layout(x, layout, onnx_layout(layout))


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


def pad(x: Variable, window: Window, value: Any = 0) -> Variable:
    """`x` has ONNX's layout."""
    if window.pads is not None and not any(window.pads):
        return x
    return tools.tensor(onnx.Pad(x, [0, 0, *window.before, 0, 0, *window.after], value))


def unfold(x: Variable, window: Window, value: Any = 0) -> Variable:
    """Every window, in the shape (batch, channels, *windows, *taps)."""
    x, rank = pad(x, window, value), len(window.kernel)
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


def positions(sizes: Sequence[Any]) -> Variable:
    """A tensor of these sizes, which holds each element's position in C order."""
    steps = catalogue.base.range(tools.tensor(tools.product(sizes), np.int64))
    return catalogue.base.reshape(steps, tools.option(list(sizes)))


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
    return catalogue.base.transpose(unfold(x, window, pad_value), [0, 1, 4, 5, 2, 3])


def image_patches(x: Variable, kernel_size: Ints, **options: Any) -> Variable:
    x = to_layout(x, "NHWC", "NCHW")
    window = window_over(spatial_sizes(x, 2), kernel_size, windows_of, **options)
    patches = catalogue.base.transpose(unfold(x, window), [0, 2, 3, 4, 5, 1])
    sizes = tools.sizes_of(patches)
    return catalogue.base.reshape(patches, tools.option([*sizes[:3], tools.product(sizes[3:])]))
