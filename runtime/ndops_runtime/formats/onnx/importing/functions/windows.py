"""The checks of a window's attributes, and sums over windows in a fixed order."""

from __future__ import annotations

import itertools
from typing import Any

from .....ir.variable import Variable
from .....kernels.windows.definitions import needed_padding, with_padding
from .....kernels.windows.geometry import windows_of
from .....values.specs import same_shape
from ....conversion import tools


def checked_weights(weights: Variable, kernel_shape: list[int] | None) -> Variable:
    if kernel_shape:
        same_shape(weights.shape, (None, None, *kernel_shape), "by kernel_shape, the weights")
    return weights


def checked_input(x: Variable, kernel_shape: list[int]) -> Variable:
    x.spec.dims(len(kernel_shape) + 2, "by kernel_shape, the input")
    return x


def window_counts(sizes: list[Any], kernel: list[Any], **window: Any) -> list[Any]:
    """How many windows fit along each axis. An impossible window is refused."""
    windows = windows_of(kernel, padding_mode="valid", **window)
    return [one.count(size) for one, size in zip(windows, sizes, strict=True)]


def sum_in_order(x: Variable, kernel: list[int], **window: Any) -> Any:
    """Each window's sum, with its terms added one by one, row after row."""
    windows = windows_of(kernel, dilation=(1,), **window)
    padded = with_padding(x, needed_padding(windows, tools.sizes_of(x)[2:]))
    taps_by_axis = [
        [slice(tap, tap + 1 - one.kernel or None, one.stride) for tap in range(one.kernel)]
        for one in windows
    ]
    return sum(padded[:, :, *tap] for tap in itertools.product(*taps_by_axis))
