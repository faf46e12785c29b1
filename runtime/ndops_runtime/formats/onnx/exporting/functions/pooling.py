"""Pooling. Where ONNX's own pools fall short, the windows are gathered and then reduced."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....kernels.cnn.pooling_nd import pooling_windows
from .....kernels.windows.definitions import needed_padding
from .....kernels.windows.geometry import windows_of
from .....ops.catalogue import catalogue
from ....conversion import tools
from . import arithmetic, facts, fused_patterns, onnx
from .windows import (
    Ints,
    Window,
    onnx_layout,
    pad,
    positions,
    spatial_sizes,
    to_layout,
    unfold,
    window_of,
    window_over,
)


def images_and_window(
    x: Variable, data_format: str, kernel_size: Ints, **options: Any
) -> tuple[Variable, Window]:
    x = to_layout(x, data_format, onnx_layout(data_format))
    return x, window_over(spatial_sizes(x, len(kernel_size)), kernel_size, **options)


def _taps(window: Window) -> Ints:
    """The axes of `unfolded` that run within a window."""
    return range(-len(window.kernel), 0)


def _has_plain_pads(window: Window) -> bool:
    """onnxruntime takes only padding that leaves an element in every window."""
    pads = window.pads
    is_dense = set(window.dilations) == {1} or not any(pads or ())
    return pads is not None and is_dense and all(map(operator.lt, pads, [*window.kernel] * 2))


def _lowest(x: Variable) -> Any:
    return -arithmetic.greatest(x) if tools.is_float(x) else np.iinfo(x.dtype).min


def maxima(x: Variable, window: Window) -> Variable:
    """`x` has ONNX's layout."""
    if not tools.is_float(x) and x.dtype.itemsize > 1:
        return catalogue.math.reduce_max(unfold(x, window, _lowest(x)), _taps(window))
    if not _has_plain_pads(window):
        if not tools.is_float(x):
            return maxima(pad(x, window, _lowest(x)), window.unpadded())
        # Only a window of nothing but padding gives the lowest finite value.
        is_met = maxima(pad(tools.tensor(_ones(x), np.uint8), window), window.unpadded()) > 0
        found = maxima(pad(x, window, -np.inf), window.unpadded())
        return tools.tensor(onnx.Where(is_met, found, _lowest(x)))
    options = {"strides": window.strides, "dilations": window.dilations, "pads": window.pads}
    pool = functools.partial(onnx.MaxPool, kernel_shape=window.kernel, **options)
    if not tools.is_float(x) or fused_patterns.is_dequantized(x) or facts.is_imported(x):
        return tools.tensor(pool(x))
    # onnxruntime overlooks a NaN, and may turn -inf into the lowest finite value.
    ranks = pool(onnx.Where(catalogue.math.isnan(x), 2, tools.tensor(x > -np.inf, x.dtype)))
    return tools.tensor(onnx.Where(ranks > 1, np.nan, onnx.Where(ranks > 0, pool(x), -np.inf)))


def max_pool(data_format: str, **options: Any) -> Variable:
    pooled = maxima(*images_and_window(data_format=data_format, **options))
    return to_layout(pooled, onnx_layout(data_format), data_format)


def means(x: Variable, window: Window, counts_padding: bool) -> Variable:
    """`x` has ONNX's layout."""
    is_native = x.dtype != np.float64 and set(window.dilations) == {1}
    if is_native and _has_plain_pads(window):
        options = {"strides": window.strides, "pads": window.pads, "kernel_shape": window.kernel}
        return tools.tensor(onnx.AveragePool(x, count_include_pad=counts_padding, **options))
    if not counts_padding:
        return means(x, window, True) / means(_ones(x), window, True)
    if is_native:
        return means(pad(x, window), window.unpadded(), True)
    return catalogue.math.reduce_mean(unfold(x, window), _taps(window))


def average_pool(data_format: str, divisor: str, **options: Any) -> Variable:
    x, window = images_and_window(data_format=data_format, **options)
    pooled = means(x, window, divisor != "elements")
    pooled = pooled * math.prod(window.kernel) if divisor == "one" else pooled
    return to_layout(pooled, onnx_layout(data_format), data_format)


def _window_rows(x: Variable, window: Window, filler: Any) -> Variable:
    """Every window, with all its elements along the last axis."""
    windows, rank = unfold(x, window, filler), len(window.kernel)
    sizes = tools.sizes_of(windows)
    shape = tools.option([*sizes[:-rank], tools.product(sizes[-rank:])])
    return windows if rank == 1 else catalogue.base.reshape(windows, shape)


def winners(x: Variable, window: Window, numbered: Variable) -> list[Variable]:
    """The first maximum of each window, and its element of `numbered`, or else -1."""
    values = _window_rows(x, window, _lowest(x))
    places = _window_rows(numbered, window, -1)
    # Padding never wins, not even a tie with the lowest value.
    least = -np.inf if tools.is_float(x) else _lowest(x)
    best = catalogue.math.reduce_max(onnx.Where(places < 0, least, values), -1, keepdims=True)
    wins = (catalogue.math.equals(values, best) | catalogue.math.isnan(values)) & (places >= 0)
    first = onnx.ArgMax(wins, axis=-1, keepdims=True)
    found = (values, onnx.Expand(places, catalogue.base.shape_of(values)))
    return [onnx.GatherElements(one, first, axis=-1)[..., 0] for one in found]


def max_pool_with_argmax(x: Variable, data_format: str, **options: Any) -> list[Variable]:
    numbered = to_layout(positions([1, *tools.sizes_of(x)[1:]]), data_format, "NCHW")
    found = winners(*images_and_window(x, data_format, **options), numbered)
    return [to_layout(one, "NCHW", data_format) for one in found]


def _nd_window(x: Variable, options: Mapping[str, Any]) -> Window:
    windows = pooling_windows(tools.rank_of(x), **options)
    return window_of(windows, needed_padding(windows, spatial_sizes(x, len(windows))))


def max_pool_nd(x: Variable, **options: Any) -> Variable:
    return maxima(x, _nd_window(x, options))


def argmax_pool_nd(x: Variable, **options: Any) -> Variable:
    return winners(x, _nd_window(x, options), positions([1, 1, *tools.sizes_of(x)[2:]]))[1]


def average_pool_nd(x: Variable, divisor: str, **options: Any) -> Variable:
    window = _nd_window(x, options)
    if divisor == "window" and options["ceil_mode"]:  # what overhangs the padding never counts
        own = _nd_window(x, options | {"ceil_mode": False})
        overhang = [
            tools.scalar(end - pad) for end, pad in zip(window.after, own.after, strict=True)
        ]
        return means(pad(x, own), window.unpadded()._replace(after=overhang), False)
    pooled = means(x, window, divisor != "elements")
    if divisor == "elements" and not _has_plain_pads(window):  # a window of padding gives 0
        return tools.tensor(onnx.Where(means(_ones(x), window, True) > 0, pooled, 0))
    return pooled * math.prod(window.kernel) if divisor == "one" else pooled


def _ones(x: Variable) -> Variable:
    """One sample of one channel."""
    return catalogue.base.broadcast_to(
        tools.tensor(1, x.dtype), tools.vector([1, 1, catalogue.base.shape_of(x)[2:]])
    )


def dilation(
    x: Variable, weights: Variable, dilation: Ints, stride: Ints, padding_mode: str
) -> Variable:
    x, kernel = to_layout(x, "NHWC", "NCHW"), tools.sizes_of(weights)[:2]
    window = window_over(
        spatial_sizes(x, 2),
        kernel,
        windows_of,
        stride=stride[1:3],
        dilation=dilation[1:3],
        padding_mode=padding_mode,
    )
    sums = unfold(x, window, -np.inf) + to_layout(weights, "HWC", "CHW")[:, None, None]
    is_met = catalogue.math.any(unfold(_ones(x), window), _taps(window))
    return to_layout(
        onnx.Where(is_met, catalogue.math.reduce_max(sums, _taps(window)), _lowest(x)),
        "NCHW",
        "NHWC",
    )
