"""The windows of the `_nd` ops, whose padding may differ at the two ends of an axis."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from ...core.stock import stock
from ...values.specs import Shape, Size, TensorSpec
from ..sizes import are_known, at_least_zero, joined
from .windows import Ints, Slide, Slides, check_growth, check_options

if TYPE_CHECKING:
    from ...core.variable import Variable

Mode: TypeAlias = Literal["valid", "same", "same_lower"]


class Frame(NamedTuple):
    """The options along one axis. In a definition, the kernel and sizes may be Variables."""

    kernel: Any
    stride: int
    dilation: int
    before: int
    after: int
    mode: Mode
    ceil_mode: bool

    @property
    def span(self) -> Any:
        return (self.kernel - 1) * self.dilation + 1

    def reach(self, count: Any) -> Any:
        return (count - 1) * self.stride + self.span

    def count(self, size: Any) -> Any:
        """The number of windows."""
        if self.mode != "valid":
            return (size + self.stride - 1) // self.stride
        room = size + self.before + self.after - self.span
        if not self.ceil_mode:
            return room // self.stride + 1
        rounded_up = (room + self.stride - 1) // self.stride + 1
        # The last window must start before the padding at the end does.
        surplus = rounded_up - (size + self.before + self.stride - 1) // self.stride
        return rounded_up - at_least_zero(surplus) + at_least_zero(surplus - 1)

    def padding(self, size: Any, reach: Any) -> tuple[Any, Any]:
        """What is added to each end of `size` elements, for windows that cover `reach`."""
        if self.mode == "valid":
            return self.before, self.after
        total = at_least_zero(reach - size)
        before = (total + int(self.mode == "same_lower")) // 2
        return before, total - before

    def checked_count(self, size: Size) -> Size:
        if size is None or (self.kernel is None and self.mode == "valid"):
            return None
        count: int = self.count(size)
        if count < 1 and self.mode == "valid":
            padded = size + self.before + self.after
            raise ValueError(f"a window that spans {self.span} does not fit a size of {padded}")
        check_growth(size, count, "the padding")
        return count

    def slide(self, size: int, count: int, extra: int = 0) -> Slide:
        before = self.padding(size, self.reach(count) + extra)[0]
        return Slide(size, self.kernel, self.stride, self.dilation, before, count)


Frames: TypeAlias = tuple[Frame, ...]


def per_axis(values: Ints, rank: int, name: str) -> Ints:
    if len(values) not in (1, rank):
        raise ValueError(f"{name} must be one number, or one for each of {rank} axes, not {values}")
    return values * rank if len(values) == 1 else values


def frames_of(
    kernel: Sequence[Any],
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: Mode,
    ceil_mode: bool = False,
) -> Frames:
    rank = len(kernel)
    known = tuple(size if isinstance(size, int) else None for size in kernel)
    check_options(known, stride, dilation, padding, padding_mode)
    if len(padding) not in (1, rank, 2 * rank):
        raise ValueError(f"padding must have 1, {rank} or {2 * rank} numbers, not {padding}")
    ends = padding * (2 * rank // len(padding))
    steps = per_axis(stride, rank, "stride"), per_axis(dilation, rank, "dilation")
    return tuple(
        Frame(size, step, gap, before, after, padding_mode, ceil_mode)
        for size, step, gap, before, after in zip(
            kernel, *steps, ends[:rank], ends[rank:], strict=True
        )
    )


def counts_of(frames: Frames, sizes: Shape) -> Shape:
    return tuple(map(Frame.checked_count, frames, sizes))


@functools.lru_cache(maxsize=256)
def slides_over(frames: Frames, sizes: Ints) -> Slides:
    return tuple(
        frame.slide(size, frame.checked_count(size) or 0)
        for frame, size in zip(frames, sizes, strict=True)
    )


def shared_rank(*specs: TensorSpec) -> int | None:
    """The number of axes of the first tensor that has a known one."""
    shape = next((spec.shape for spec in specs if spec.shape is not None), None)
    if shape is not None and len(shape) < 3:
        raise ValueError(f"it needs a spatial axis after the first two, but got shape {shape}")
    return None if shape is None else len(shape)


# For definitions


def needed_padding(frames: Frames, sizes: Sequence[Any]) -> list[tuple[Any, Any]]:
    """The padding after which plain windows give the same count."""
    ends = []
    for frame, size in zip(frames, sizes, strict=True):
        if frame.mode == "valid" and not frame.ceil_mode:
            ends.append((frame.before, frame.after))
            continue
        reach = frame.reach(frame.count(size))
        before = frame.padding(size, reach)[0]
        ends.append((before, at_least_zero(reach - size - before)))
    return ends


def is_even(ends: Sequence[tuple[Any, Any]]) -> bool:
    return all(are_known(pair) and pair[0] == pair[1] for pair in ends)


def with_padding(x: Variable, ends: Sequence[tuple[Any, Any]], value: float = 0) -> Variable:
    amounts = [0, 0, 0, 0, *(amount for pair in ends for amount in pair)]
    if are_known(amounts) and not any(amounts):
        return x
    return stock.nn.pad(x, stock.base.reshape(joined(amounts), (-1, 2)), value)


def in_two_or_three_axes(frames: Frames, *tensors: Variable) -> tuple[Frames, list[Variable]]:
    """ND4J has all its windowed ops for images and volumes. A sequence becomes an image's row."""
    if len(frames) > 3:
        raise ValueError(f"ND4J's windows have at most 3 axes, not {len(frames)}")
    if len(frames) > 1:
        return frames, list(tensors)
    rows = [stock.base.expand_dims(tensor, 2) for tensor in tensors]
    return (Frame(1, 1, 1, 0, 0, "valid", False), *frames), rows


def steps_of(frames: Frames) -> dict[str, Any]:
    return {
        "stride": [frame.stride for frame in frames],
        "dilation": [frame.dilation for frame in frames],
    }
