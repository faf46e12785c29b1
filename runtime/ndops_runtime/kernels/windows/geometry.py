"""From an op's options to how many windows there are, and where they lie."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, cast

from ...values.specs import Shape, Size, TensorSpec
from ...values.types import Array, DType
from ..arguments.sizes import at_least_zero, check_growth
from .layouts import concrete_shape
from .slides import Ints, Slide, Slides

Mode: TypeAlias = Literal["valid", "same", "same_lower", "centred", "causal"]
Rounding: TypeAlias = Literal["down", "up", "towards_zero"]
Result = TypeVar("Result")

_MOST_CALLS = 1024


class Window(NamedTuple):
    """The options along one axis. In a graph, the kernel and the sizes may be Variables."""

    kernel: Any
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0
    mode: Mode = "valid"
    """The mode "valid" pads by `before` and `after`. Others give ceil(size / stride) windows.

    "same" puts odd padding at the end, and "same_lower" at the start. "centred" is "same", but
    skips elements at the start if the windows leave some over. "causal" pads only the start.
    """
    rounding: Rounding = "down"
    """How the number of "valid" windows is rounded. "towards_zero" lets a lone window overhang."""

    @property
    def span(self) -> Any:
        return (self.kernel - 1) * self.dilation + 1

    def reach(self, count: Any) -> Any:
        """The length that so many windows cover together."""
        return (count - 1) * self.stride + self.span

    def room(self, size: Any) -> Any:
        """How far a "valid" window can move over `size` elements and their padding."""
        return size + self.before + self.after - self.span

    def count(self, size: Any) -> Any:
        """The number of windows."""
        if self.mode != "valid":
            return (size + self.stride - 1) // self.stride
        room = self.room(size)
        if self.rounding != "up":
            return (room if self.rounding == "down" else at_least_zero(room)) // self.stride + 1
        rounded_up = (room + self.stride - 1) // self.stride + 1
        # The last window must start before the padding at the end does.
        surplus = rounded_up - (size + self.before + self.stride - 1) // self.stride
        return rounded_up - at_least_zero(surplus) + at_least_zero(surplus - 1)

    def checked_count(self, size: Size) -> Size:
        if size is None or (self.kernel is None and self.mode == "valid"):
            return None
        count: int = self.count(size)
        if self.mode == "valid" and (count < 1 or self.room(size) <= -self.stride):
            padded = size + self.before + self.after
            raise ValueError(
                f"a window that spans {self.span} does not fit a padded size of {padded}"
            )
        check_growth(size, count, "the padding")
        return count

    def transposed_size(self, count: Any, extra: int = 0) -> Any:
        """The size that a transposed convolution makes of `count` elements."""
        if self.mode != "valid":
            return count * self.stride
        return self.reach(count) + extra - self.before - self.after

    def checked_transposed_size(self, count: Size, extra: int = 0) -> Size:
        if count is None or (self.kernel is None and self.mode == "valid"):
            return None
        size: int = self.transposed_size(count, extra)
        if size < 0:
            raise ValueError(f"the padding leaves nothing of {self.reach(count) + extra} elements")
        check_growth(count, size, "the stride and dilation")
        return size

    def padding(self, size: Any, reach: Any) -> tuple[Any, Any]:
        """What is added to each end of `size` elements, for windows that cover `reach`."""
        if self.mode == "valid":
            return self.before, self.after
        if self.mode == "causal":
            return self.span - 1, 0
        total = at_least_zero(reach - size)
        before = (total + int(self.mode == "same_lower")) // 2
        if self.mode == "centred":
            return before - at_least_zero(size - reach) // 2, total - before
        return before, total - before

    def slide(self, size: int, count: int, extra: int = 0) -> Slide:
        before = self.padding(size, self.reach(count) + extra)[0]
        return Slide(size, self.kernel, self.stride, self.dilation, before, count)


Windows: TypeAlias = tuple[Window, ...]


def per_axis(values: int | Ints, rank: int, name: str) -> Ints:
    values = (values,) if isinstance(values, int) else values
    if len(values) not in (1, rank):
        raise ValueError(f"{name} must be one number, or one for each of {rank} axes, not {values}")
    return values * rank if len(values) == 1 else values


def windows_of(
    kernel: Sequence[Any],
    stride: int | Ints,
    dilation: int | Ints,
    padding_mode: str,
    padding: int | Ints = 0,
    ceil_mode: bool = False,
    **_others: object,
) -> Windows:
    """The windows as ONNX, torch and TensorFlow read these options."""
    rank, padding = len(kernel), (padding,) if isinstance(padding, int) else padding
    if padding_mode != "valid" and any(padding):
        raise ValueError(f"the mode {padding_mode!r} finds its own padding, so give none")
    if len(padding) not in (1, rank, 2 * rank):
        raise ValueError(f"padding must have 1, {rank} or {2 * rank} numbers, not {padding}")
    stride, dilation = per_axis(stride, rank, "stride"), per_axis(dilation, rank, "dilation")
    for name, values, least in (
        ("the kernel size", kernel, 1),
        ("stride", stride, 1),
        ("dilation", dilation, 1),
        ("padding", padding, 0),
    ):
        if any(isinstance(value, int) and value < least for value in values):
            raise ValueError(f"{name} must be at least {least}, not {tuple(values)}")
    ends = padding * (2 * rank // len(padding))
    return tuple(
        Window(*sizes, cast(Mode, padding_mode), "up" if ceil_mode else "down")
        for sizes in zip(kernel, stride, dilation, ends[:rank], ends[rank:], strict=True)
    )


def nd4j_windows(kernel: Sequence[Any], **options: Any) -> Windows:
    """The windows as ND4J's 1d, 2d and 3d ops read the same options."""
    return tuple(
        window._replace(
            mode="centred" if window.mode == "same" else window.mode, rounding="towards_zero"
        )
        for window in windows_of(kernel, **options)
    )


def counts_of(windows: Windows, sizes: Sequence[Size]) -> Shape:
    """The number of windows along each axis, where it is known."""
    return tuple(map(Window.checked_count, windows, sizes))


@functools.lru_cache(_MOST_CALLS)
def slides_of(
    reading: Callable[..., Windows],
    kernel: Ints,
    sizes: Ints,
    counts: Ints | None = None,
    **options: Any,
) -> Slides:
    """The windows on an input of these spatial sizes: as many as fit, or else `counts`.

    `reading` is `windows_of` or `nd4j_windows`.
    """
    windows = reading(kernel, **options)
    return tuple(
        map(Window.slide, windows, sizes, counts or concrete_shape(counts_of(windows, sizes)))
    )


def run_cached_rule(rule: Callable[..., Result], *arrays: Array | None, **options: Any) -> Result:
    """Call a shape rule with the specs of `arrays`, but only once for the same specs and options.

    On small arrays, a rule costs more than the arithmetic that it guards.
    """
    facts = [None if array is None else (array.shape, array.dtype) for array in arrays]
    return cast(Result, _with_specs(rule, *facts, **options))


@functools.lru_cache(_MOST_CALLS)
def _with_specs(
    rule: Callable[..., object], *facts: tuple[Ints, DType] | None, **options: Any
) -> object:
    return rule(*(fact and TensorSpec(*fact) for fact in facts), **options)
