"""Restate windows in a graph, for ops that take fewer options: those of ND4J and of ONNX."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...ops.catalogue import catalogue
from ..arguments.sizes import are_known, at_least_zero, sizes_of, stack_sizes
from .geometry import Window, Windows, per_axis
from .slides import Ints

if TYPE_CHECKING:
    from ...ir.variable import Variable


def needed_padding(windows: Windows, sizes: Sequence[Any]) -> list[tuple[Any, Any]]:
    """Find the padding with which plain "valid" windows would match these. It may be negative."""
    return list(map(_needed_ends, windows, sizes))


def _needed_ends(window: Window, size: Any) -> tuple[Any, Any]:
    # Where the size makes no difference, the padding is a number, even for a free size.
    if window.mode == "causal" or (window.stride == 1 and window.rounding != "up"):
        return window.padding(1, window.span)
    if window.mode == "valid" and window.rounding == "down":
        return window.before, window.after
    if window.mode == "valid" and window.rounding == "towards_zero":
        return window.before, window.after + at_least_zero(-window.room(size))
    reach = window.reach(window.count(size))
    before = window.padding(size, reach)[0]
    return before, at_least_zero(reach - size - before)


def transposed_overhangs(
    windows: Windows, counts: Sequence[Any], sizes: Sequence[Any], output_padding: Ints
) -> list[tuple[Any, Any]]:
    """Find how far a transposed convolution's windows overhang each end of its result."""
    ends = []
    extras = per_axis(output_padding, len(windows), "output_padding")
    for window, count, size, extra in zip(windows, counts, sizes, extras, strict=True):
        before = window.padding(size, window.reach(count) + extra)[0]
        ends.append((before, window.reach(count) - size - before))
    return ends


def with_padding(x: Variable, ends: Sequence[tuple[Any, Any]], value: float = 0) -> Variable:
    amounts = [0, 0, 0, 0, *(amount for pair in ends for amount in pair)]
    if are_known(amounts) and not any(amounts):
        return x
    return catalogue.nn.pad(x, catalogue.base.reshape(stack_sizes(amounts), (-1, 2)), value)


def in_two_or_three_axes(windows: Windows, *tensors: Variable) -> tuple[Windows, list[Variable]]:
    """ND4J has all its windowed ops for images and volumes. A sequence becomes an image's row."""
    if len(windows) > 3:
        raise ValueError(f"ND4J's windows have at most 3 axes, not {len(windows)}")
    if len(windows) > 1:
        return windows, list(tensors)
    rows = [catalogue.base.expand_dims(tensor, 2) for tensor in tensors]
    return (Window(1), *windows), rows


def padded_for_nd4j(
    x: Variable, windows: Windows, fill: float = 0
) -> tuple[Variable, dict[str, Any]]:
    """Give `x` and the options for one of ND4J's ops. Uneven padding is added to `x`, as `fill`."""
    ends = needed_padding(windows, sizes_of(x)[2:])
    if all(are_known(pair) and pair[0] == pair[1] for pair in ends):
        return x, steps_of(windows) | {"padding": [before for before, _ in ends]}
    return with_padding(x, ends, fill), steps_of(windows)


def steps_of(windows: Windows) -> dict[str, Any]:
    return {
        "stride": [window.stride for window in windows],
        "dilation": [window.dilation for window in windows],
    }
