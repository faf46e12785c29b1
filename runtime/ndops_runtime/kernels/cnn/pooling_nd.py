"""Pooling along any number of spatial axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.stock import stock
from ...values.dtypes import INT64, is_float
from ...values.specs import Shape, TensorSpec, spec_of
from ...values.types import Array, DType
from ..precision import wider_on_overflow
from ..sizes import are_known, at_least_zero, sizes_of
from .framing import (
    Frames,
    Mode,
    counts_of,
    frames_of,
    in_two_or_three_axes,
    is_even,
    needed_padding,
    per_axis,
    shared_rank,
    slides_over,
    steps_of,
    with_padding,
)
from .pooling import Divisor
from .pools import argmax_pool, coverage, for_long_sums, max_pool, pool
from .windows import Ints, Slides

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable

_WINDOW = ("kernel_size", "stride", "padding", "dilation", "padding_mode", "ceil_mode")


def window_in(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: values[name] for name in _WINDOW}


def pooling_frames(
    rank: int,
    kernel_size: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    padding_mode: Mode,
    ceil_mode: bool,
) -> Frames:
    kernel = per_axis(kernel_size, rank - 2, "kernel_size")
    return frames_of(kernel, stride, padding, dilation, padding_mode, ceil_mode)


def framed(x: Array, window: Mapping[str, Any]) -> tuple[Frames, Slides]:
    frames = pooling_frames(shared_rank(spec_of(x)) or 0, **window)
    return frames, slides_over(frames, x.shape[2:])


def pooled_shape(x: TensorSpec, values: Mapping[str, Any]) -> Shape | None:
    if x.shape is None:
        return None
    frames = pooling_frames(shared_rank(x) or 0, **window_in(values))
    return (*x.shape[:2], *counts_of(frames, x.shape[2:]))


def pooling_nd_specs(x: TensorSpec, **values: Any) -> TensorSpec:
    return TensorSpec(pooled_shape(x, values), x.dtype)


def max_pool_nd(x: Array, **window: Any) -> Array:
    return max_pool(x, framed(x, window)[1])


def max_pool_nd_gradient(grad: Variable, x: Variable, **values: Any) -> Gradients:
    return {"x": stock.grad.max_pool_nd_bp(x, grad, **window_in(values))}


def max_pool_nd_definition(x: Variable, **values: Any) -> Variable:
    lowest = -np.inf if is_float(x.dtype) else np.iinfo(x.dtype).min
    return _by_nd4j((stock.cnn.maxpool2d, stock.cnn.maxpool3d), x, values, lowest)


def _by_nd4j(
    pools: tuple[Callable[..., Variable], ...],
    x: Variable,
    values: Mapping[str, Any],
    fill: float = 0,
    **options: Any,
) -> Variable:
    """ND4J's pool for 2 or for 3 axes, with `fill` for any padding that it cannot add itself."""
    given = pooling_frames(len(sizes_of(x)), **window_in(values))
    frames, (x,) = in_two_or_three_axes(given, x)
    ends = needed_padding(frames, sizes_of(x)[2:])
    if is_even(ends):
        options["padding"] = [before for before, _ in ends]
    else:
        x = with_padding(x, ends, fill)
    kernel = [frame.kernel for frame in frames]
    output = pools[len(frames) - 2](x, kernel, **steps_of(frames), **options)
    return output if len(given) > 1 else stock.base.squeeze(output, 2)


def argmax_pool_nd(x: Array, **window: Any) -> Array:
    return argmax_pool(x, framed(x, window)[1])


def argmax_pool_nd_specs(x: TensorSpec, **values: Any) -> TensorSpec:
    return TensorSpec(pooled_shape(x, values), INT64)


@wider_on_overflow
def avg_pool_nd(x: Array, divisor: Divisor, **window: Any) -> Array:
    frames, slides = framed(x, window)
    sums = pool(for_long_sums(x, max(window["kernel_size"])), slides, np.add, 0)
    sums /= window_sizes(frames, slides, divisor, sums.dtype)
    return sums.astype(x.dtype, copy=False)


def window_sizes(frames: Frames, slides: Slides, divisor: Divisor, dtype: DType) -> Array:
    """What each window's sum is divided by. What overhangs the padding never counts."""
    if divisor == "one":
        return np.ones((), dtype)
    if divisor == "elements":
        return np.maximum(coverage(slides), 1).astype(dtype)
    sizes = np.ones((), dtype)
    for frame, slide in zip(frames, slides, strict=True):
        padded = slide.size + sum(frame.padding(slide.size, slide.reach))
        room = padded - np.arange(slide.windows, dtype=np.float64) * slide.stride
        taps = np.minimum(np.ceil(room / slide.dilation), slide.kernel)
        sizes = np.multiply.outer(sizes, taps.astype(dtype))
    return sizes


def avg_pool_nd_gradient(grad: Variable, x: Variable, divisor: Divisor, **values: Any) -> Gradients:
    window = window_in(values)
    return {"x": stock.grad.avg_pool_nd_bp(x, grad, **window, divisor=divisor)}


def avg_pool_nd_definition(x: Variable, divisor: Divisor, **values: Any) -> Variable:
    pools, sizes = (stock.cnn.avgpool2d, stock.cnn.avgpool3d), sizes_of(x)[2:]
    frames = pooling_frames(len(sizes) + 2, **window_in(values))
    means = _by_nd4j(pools, x, values, divisor="window")
    if divisor == "one":
        return means * math.prod(frame.kernel for frame in frames)
    ends = needed_padding(frames, sizes)
    is_unpadded = all(are_known(pair) and not any(pair) for pair in ends)
    may_overhang = values["ceil_mode"] and values["padding_mode"] == "valid"
    if is_unpadded or (divisor == "window" and not may_overhang):
        return means
    # The mean of a mask is the share of each window that counts.
    mask = stock.base.ones_like(x[:1, :1])
    if divisor == "window":
        cuts = [
            at_least_zero(end - frame.after) for frame, (_, end) in zip(frames, ends, strict=True)
        ]
        counted = [(start, end - cut) for (start, end), cut in zip(ends, cuts, strict=True)]
        mask, ends = with_padding(mask, counted, 1), [(0, cut) for cut in cuts]
    plain = window_in(values) | {"padding": (0,), "padding_mode": "valid", "ceil_mode": False}
    shares = _by_nd4j(pools, with_padding(mask, ends), plain, divisor="window")
    return stock.math.divide_no_nan(means, shares)
