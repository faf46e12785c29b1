"""Where sliding windows lie, along any number of spatial axes."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ...values.specs import Shape, Size
from ...values.types import Array

Ints: TypeAlias = tuple[int, ...]
Slices: TypeAlias = tuple[slice, ...]
PaddingMode: TypeAlias = Literal["valid", "same", "causal"]


def check_growth(old: Size, new: Size, cause: str) -> None:
    """Refuse to stretch an axis past ND4J's 32-bit sizes. Merely trying could take minutes."""
    if new is not None and new >= 2**31 and new > 2 * (old or 0):
        raise ValueError(f"{cause} would make an axis of {new:,} elements, which is too large")


def check_options(kernel: Shape, stride: Ints, dilation: Ints, padding: Ints, mode: str) -> None:
    if mode != "valid" and any(padding):
        raise ValueError(f"the mode {mode!r} finds its own padding, so give none")
    for name, values, least in (
        ("the kernel size", kernel, 1),
        ("stride", stride, 1),
        ("dilation", dilation, 1),
        ("padding", padding, 0),
    ):
        if any(value is not None and value < least for value in values):
            raise ValueError(f"{name} must be at least {least}, not {values}")


def without_unused_padding(padding_mode: str = "valid") -> dict[str, int]:
    """ND4J passes over the padding beside a mode that finds its own."""
    return {} if padding_mode == "valid" else {"padding": 0}


class Slide(NamedTuple):
    """The windows along one axis. A tap is one position within the window."""

    size: int
    kernel: int
    stride: int
    dilation: int
    before: int
    """The padding ahead of the first element; if negative, the elements skipped."""
    windows: int

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def reach(self) -> int:
        """The length that the windows cover together, padding included."""
        return (self.windows - 1) * self.stride + self.span

    def tap(self, tap: int) -> tuple[slice, slice]:
        """The windows in which `tap` is no padding, and the elements that it reads there."""
        offset = tap * self.dilation - self.before
        first = max(0, -(offset // self.stride))
        stop = min(self.windows, -((offset - self.size) // self.stride))
        if stop <= first:
            return slice(0, 0), slice(0, 0)
        start = first * self.stride + offset
        return slice(first, stop), slice(start, start + (stop - first) * self.stride, self.stride)

    def live_taps(self) -> Sequence[int]:
        """In order, the taps that may read an element. A huge window is nearly all padding."""
        if self.kernel <= self.size:
            return range(self.kernel)

        def reading(first: int, last: int) -> range:
            """Those that may do so in the windows from `first` to `last`."""
            start = -((last * self.stride - self.before) // self.dilation)
            stop = -((first * self.stride - self.before - self.size) // self.dilation)
            return range(max(start, 0), min(stop, self.kernel))

        if self.stride <= self.size:
            return reading(0, self.windows - 1)
        return sorted({tap for window in range(self.windows) for tap in reading(window, window)})

    def coverage(self) -> Array:
        """How many taps of each window are no padding."""
        counts = np.zeros(self.windows, np.intp)
        for tap in self.live_taps():
            counts[self.tap(tap)[0]] += 1
        return counts

    def part(self, start: int, stop: int) -> Slide:
        """Only the windows from `start` up to `stop`."""
        return self._replace(before=self.before - start * self.stride, windows=stop - start)

    def mirrored(self) -> Slide:
        """For stride 1: the windows over the output that each element of the input feeds."""
        before = self.span - 1 - self.before
        return self._replace(size=self.windows, before=before, windows=self.size)


Slides: TypeAlias = tuple[Slide, ...]


class Window(NamedTuple):
    """An op's window options, with one entry for each spatial axis."""

    kernel: Shape
    stride: Ints
    padding: Ints
    dilation: Ints
    padding_mode: PaddingMode

    def output_sizes(self, sizes: Shape) -> Shape:
        """The number of windows along each axis, where it is known."""
        check_options(self.kernel, self.stride, self.dilation, self.padding, self.padding_mode)
        return tuple(self._count(axis, size) for axis, size in enumerate(sizes))

    def over(self, sizes: Ints, counts: Ints | None = None) -> Slides:
        """The windows on an input with these spatial sizes: as many as fit, or else `counts`."""
        return _slides(self, sizes, counts)

    def check(self) -> None:
        self.output_sizes((None,) * len(self.kernel))

    def _count(self, axis: int, size: int | None) -> int | None:
        kernel, stride = self.kernel[axis], self.stride[axis]
        if size is not None and self.padding_mode != "valid":
            return -(-size // stride)
        if size is None or kernel is None:
            return None
        span, padded = (kernel - 1) * self.dilation[axis] + 1, size + 2 * self.padding[axis]
        # ND4J rounds towards zero, so a lone window may overhang by less than a stride.
        if span - padded >= stride:
            raise ValueError(f"a window that spans {span} does not fit a padded size of {padded}")
        count = max(padded - span, 0) // stride + 1
        check_growth(size, count, "the padding")
        return count


@functools.lru_cache(maxsize=256)
def _slides(window: Window, sizes: Ints, counts: Ints | None) -> Slides:
    slides = []
    for size, count, kernel, stride, padding, dilation in zip(
        sizes, counts or window.output_sizes(sizes), *window[:4], strict=True
    ):
        assert count is not None and kernel is not None
        slide = Slide(size, kernel, stride, dilation, padding, count)
        if window.padding_mode == "same":
            # Unlike TensorFlow, ND4J centres the windows also when they leave elements over.
            slide = slide._replace(before=int((slide.reach - size) / 2))
        elif window.padding_mode == "causal":
            slide = slide._replace(before=slide.span - 1)
        slides.append(slide)
    return tuple(slides)


class TensorFlowWindow(NamedTuple):
    """TensorFlow's rules: no window overhangs unpadded, and "same" skips nothing at the start."""

    kernel: Shape
    stride: Ints
    dilation: Ints
    padding_mode: PaddingMode

    def output_sizes(self, sizes: Shape) -> Shape:
        # With a stride of 1, any overhang is refused.
        self._window._replace(stride=(1,) * len(sizes)).output_sizes(sizes)
        return self._window.output_sizes(sizes)

    def over(self, sizes: Ints) -> Slides:
        slides = self._window.over(sizes)
        return tuple(slide._replace(before=max(slide.before, 0)) for slide in slides)

    @property
    def _window(self) -> Window:
        padding = (0,) * len(self.kernel)
        return Window(self.kernel, self.stride, padding, self.dilation, self.padding_mode)


def window_of(
    kernel: Shape,
    stride: int | Ints,
    padding: int | Ints,
    dilation: int | Ints,
    padding_mode: PaddingMode,
) -> Window:
    """A Window from options that are plain numbers if there is one spatial axis."""
    stride, padding, dilation = (
        (setting,) if isinstance(setting, int) else setting
        for setting in (stride, padding, dilation)
    )
    return Window(kernel, stride, padding, dilation, padding_mode)


def window_counts(slides: Slides) -> Ints:
    return tuple(slide.windows for slide in slides)


def kernel_shape(slides: Slides) -> Ints:
    return tuple(slide.kernel for slide in slides)


def taps(slides: Slides) -> Iterator[tuple[Ints, Slices, Slices]]:
    """Each live tap in C order, the windows in which it is no padding, and what it reads there."""
    axes = [[(tap, *slide.tap(tap)) for tap in slide.live_taps()] for slide in slides]
    for combination in itertools.product(*axes):
        tap, windows, elements = zip(*combination, strict=True)
        yield tap, windows, elements
