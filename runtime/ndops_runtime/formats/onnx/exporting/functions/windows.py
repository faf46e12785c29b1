"""The geometry of a call's sliding windows, also for sizes that only a run can tell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from .....ir.variable import Variable
from .....kernels.windows.definitions import needed_padding, transposed_overhangs
from .....kernels.windows.geometry import Windows, nd4j_windows, per_axis, windows_of
from .....ops.catalogue import catalogue
from .....ops.op import Op
from ....conversion import tools


class Window(NamedTuple):
    """In ONNX's terms. The kernel's sizes and the pads may be Variables, and the pads negative."""

    kernel: Sequence[Any]
    strides: Sequence[int]
    dilations: Sequence[int]
    pads: Sequence[Any]
    """Those at the start of each spatial axis, and then those at the end."""


def to_layout(x: Variable, layout: str, wanted: str) -> Variable:
    return x if layout == wanted else catalogue.base.transpose(x, list(map(layout.index, wanted)))


def nd4j_window(op: Op, sizes: Sequence[Any], kernel: Sequence[Any], **changes: Any) -> Window:
    """The call's window over these sizes, as ND4J's 1d, 2d and 3d ops read their options."""
    windows = nd4j_windows(kernel, **op.arguments | changes)
    return _window(windows, needed_padding(windows, sizes))


def usual_window(op: Op, sizes: Sequence[Any], kernel: Sequence[Any], **changes: Any) -> Window:
    """The same, as ONNX, torch and TensorFlow read them."""
    windows = windows_of(kernel, **op.arguments | changes)
    return _window(windows, needed_padding(windows, sizes))


def transposed_sizes(
    op: Op, counts: Sequence[Any], kernel: Sequence[Any], output_padding: int | tuple[int, ...] = 0
) -> list[Any]:
    """The spatial sizes that a transposed convolution makes of `counts` elements."""
    extras = per_axis(output_padding, len(kernel), "output_padding")
    axes = zip(windows_of(kernel, **op.arguments), counts, extras, strict=True)
    return [window.transposed_size(count, extra) for window, count, extra in axes]


def transposed_window(
    op: Op, counts: Sequence[Any], sizes: Sequence[Any], kernel: Sequence[Any]
) -> Window:
    """The window of `deconv_nd`, whose pads are what it overhangs a result of these sizes by."""
    windows = windows_of(kernel, **op.arguments)
    return _window(
        windows, transposed_overhangs(windows, counts, sizes, op.arguments["output_padding"])
    )


def _window(windows: Windows, ends: Sequence[tuple[Any, Any]]) -> Window:
    kernel, strides, dilations = zip(*(one[:3] for one in windows), strict=True)
    pads = [tools.scalar(amount) for side in zip(*ends, strict=True) for amount in side]
    return Window(kernel, strides, dilations, pads)
