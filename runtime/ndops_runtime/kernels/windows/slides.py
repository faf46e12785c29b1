"""Windows that are laid over an input of known sizes, and the elements that they read."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ...values.types import Array

Ints: TypeAlias = tuple[int, ...]
Slices: TypeAlias = tuple[slice, ...]
Read: TypeAlias = tuple[int, slice, slice]

_SHORT_KERNEL = 64  # the taps of a longer one take too much memory to keep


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
        """Return the windows in which `tap` lies on the input, and the elements that it reads."""
        offset = tap * self.dilation - self.before
        first = max(0, -(offset // self.stride))
        stop = min(self.windows, -((offset - self.size) // self.stride))
        if stop <= first:
            return slice(0, 0), slice(0, 0)
        start = first * self.stride + offset
        return slice(first, stop), slice(start, start + (stop - first) * self.stride, self.stride)

    def window(self, window: int) -> slice:
        """The elements that one window reads."""
        start = window * self.stride - self.before
        stop = max(min(start + self.span, self.size), 0)
        return slice(start if start >= 0 else start % self.dilation, stop, self.dilation)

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

    def reads(self) -> Sequence[Read]:
        """List each live tap with its windows and its elements, as `tap` gives them."""
        return _remembered_reads(self) if self.kernel <= _SHORT_KERNEL else _reads(self)

    def coverage(self) -> Array:
        """Count the taps of each window that lie on the input, and not on padding."""
        if self.windows < self.kernel:
            return np.array([len(range(self.size)[self.window(at)]) for at in range(self.windows)])
        counts = np.zeros(self.windows, np.intp)
        for _, windows, _ in self.reads():
            counts[windows] += 1
        return counts

    def part(self, start: int, stop: int) -> Slide:
        """Only the windows from `start` up to `stop`."""
        return self._replace(before=self.before - start * self.stride, windows=stop - start)

    def mirrored(self) -> Slide:
        """For stride 1: the windows over the output that each element of the input feeds."""
        before = self.span - 1 - self.before
        return self._replace(size=self.windows, before=before, windows=self.size)


Slides: TypeAlias = tuple[Slide, ...]


def _reads(slide: Slide) -> Sequence[Read]:
    return [(tap, *slide.tap(tap)) for tap in slide.live_taps()]


_remembered_reads = functools.lru_cache(256)(_reads)


@functools.lru_cache(1024)
def window_counts(slides: Slides) -> Ints:
    return tuple(slide.windows for slide in slides)


def kernel_shape(slides: Slides) -> Ints:
    return tuple(slide.kernel for slide in slides)


def taps(slides: Slides) -> Iterator[tuple[Ints, Slices, Slices]]:
    """Yield each live tap in C order, with the windows that it serves and the elements it reads."""
    for combination in itertools.product(*map(Slide.reads, slides)):
        tap, windows, elements = zip(*combination, strict=True)
        yield tap, windows, elements
