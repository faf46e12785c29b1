"""Pooling along any number of spatial axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ...ops.catalogue import catalogue
from ...values.dtypes import INT64, is_float
from ...values.specs import TensorSpec
from ...values.types import Array
from ..arguments.sizes import are_known, at_least_zero, sizes_of
from ..numerics.precision import wider_on_overflow
from ..windows.definitions import (
    in_two_or_three_axes,
    needed_padding,
    padded_for_nd4j,
    with_padding,
)
from ..windows.geometry import Windows, counts_of, per_axis, run_cached_rule, slides_of, windows_of
from ..windows.layouts import concrete_shape, shared_rank
from ..windows.pooling import Divisor, argmax_pool, average_pool, divisors, max_pool
from ..windows.slides import Ints, Slides

if TYPE_CHECKING:
    from ...ir.variable import Variable

_WINDOW = ("kernel_size", "stride", "padding", "dilation", "padding_mode", "ceil_mode")


def _window_in(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: values[name] for name in _WINDOW}


def pooling_windows(rank: int, kernel_size: Ints, **options: Any) -> Windows:
    return windows_of(per_axis(kernel_size, rank - 2, "kernel_size"), **options)


def pooling_slides(x: TensorSpec, kernel_size: Ints, **options: Any) -> Slides:
    kernel = per_axis(kernel_size, (shared_rank(x) or 0) - 2, "kernel_size")
    return slides_of(windows_of, kernel, concrete_shape(x.shape or ())[2:], **options)


def pooling_nd_specs(x: TensorSpec, **options: Any) -> TensorSpec:
    if x.shape is None:
        return TensorSpec(None, x.dtype)
    counts = counts_of(pooling_windows(shared_rank(x) or 0, **options), x.shape[2:])
    return TensorSpec((*x.shape[:2], *counts), x.dtype)


def max_pool_nd(x: Array, **options: Any) -> Array:
    return max_pool(x, run_cached_rule(pooling_slides, x, **options))


def max_pool_nd_definition(x: Variable, **values: Any) -> Variable:
    lowest = -np.inf if is_float(x.dtype) else np.iinfo(x.dtype).min
    return _by_nd4j((catalogue.cnn.maxpool2d, catalogue.cnn.maxpool3d), x, values, lowest)


def _by_nd4j(
    pools: tuple[Callable[..., Variable], ...],
    x: Variable,
    values: Mapping[str, Any],
    fill: float = 0,
    **options: Any,
) -> Variable:
    """Pool with ND4J's 2D or 3D op. Any padding that it cannot add is first added as `fill`."""
    given = pooling_windows(len(sizes_of(x)), **_window_in(values))
    windows, (x,) = in_two_or_three_axes(given, x)
    x, steps = padded_for_nd4j(x, windows, fill)
    kernel = [window.kernel for window in windows]
    output = pools[len(windows) - 2](x, kernel, **steps, **options)
    return output if len(given) > 1 else catalogue.base.squeeze(output, 2)


def argmax_pool_nd(x: Array, **options: Any) -> Array:
    return argmax_pool(x, run_cached_rule(pooling_slides, x, **options))


def argmax_pool_nd_specs(x: TensorSpec, **options: Any) -> TensorSpec:
    return TensorSpec(pooling_nd_specs(x, **options).shape, INT64)


@wider_on_overflow
def avg_pool_nd(x: Array, divisor: Divisor, **options: Any) -> Array:
    slides = run_cached_rule(pooling_slides, x, **options)
    return average_pool(x, slides, window_sizes(slides, divisor, **options))


def window_sizes(slides: Slides, divisor: Divisor, **options: Any) -> Array:
    """What each window's sum is divided by. What overhangs the padding never counts."""
    if divisor == "window" and options["ceil_mode"] and options["padding_mode"] == "valid":
        sizes = np.ones(())
        for window, slide in zip(pooling_windows(len(slides) + 2, **options), slides, strict=True):
            starts = np.arange(slide.windows, dtype=np.float64) * slide.stride
            room = window.before + slide.size + window.after - starts
            sizes = np.multiply.outer(
                sizes, np.minimum(np.ceil(room / slide.dilation), slide.kernel)
            )
        return sizes
    return np.maximum(divisors(slides, divisor), 1)


def avg_pool_nd_definition(x: Variable, divisor: Divisor, **values: Any) -> Variable:
    pools, sizes = (catalogue.cnn.avgpool2d, catalogue.cnn.avgpool3d), sizes_of(x)[2:]
    windows = pooling_windows(len(sizes) + 2, **_window_in(values))
    means = _by_nd4j(pools, x, values, divisor="window")
    if divisor == "one":
        return means * math.prod(window.kernel for window in windows)
    ends = needed_padding(windows, sizes)
    is_unpadded = all(are_known(pair) and not any(pair) for pair in ends)
    may_overhang = values["ceil_mode"] and values["padding_mode"] == "valid"
    if is_unpadded or (divisor == "window" and not may_overhang):
        return means
    # The mean of a mask is the share of each window that counts.
    mask = catalogue.base.ones_like(x[:1, :1])
    if divisor == "window":
        cuts = [
            at_least_zero(end - window.after)
            for window, (_, end) in zip(windows, ends, strict=True)
        ]
        counted = [(start, end - cut) for (start, end), cut in zip(ends, cuts, strict=True)]
        mask, ends = with_padding(mask, counted, 1), [(0, cut) for cut in cuts]
    plain = _window_in(values) | {"padding": (0,), "padding_mode": "valid", "ceil_mode": False}
    shares = _by_nd4j(pools, with_padding(mask, ends), plain, divisor="window")
    return catalogue.math.divide_no_nan(means, shares)
