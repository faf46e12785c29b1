"""Convolutions. onnxruntime has none for float64, so that becomes a matrix product."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....kernels.windows.definitions import transposed_overhangs
from .....kernels.windows.geometry import nd4j_windows, per_axis, windows_of
from .....ops.catalogue import catalogue
from .....ops.op import Op
from ....conversion import tools
from . import onnx
from .options import Sizes, entries
from .windows import (
    Window,
    onnx_layout,
    pad,
    spatial_sizes,
    to_layout,
    to_onnx_layout,
    unfold,
    window_of,
    window_over,
)


def convolve(
    x: Variable, filters: Variable, bias: Variable | None, window: Window, groups: int = 1
) -> Variable:
    """All are in ONNX's layouts."""
    bias = None if bias is None else bias if bias.ndim == 1 else catalogue.base.reshape(bias, (-1,))
    if x.dtype == np.float64:
        return _add_bias(_by_products(x, filters, window, groups), bias, window)
    if window.pads is None:
        x, window = pad(x, window), window.unpadded()
    options = {"strides": window.strides, "dilations": window.dilations, "pads": window.pads}
    return tools.tensor(onnx.Conv(x, filters, bias, group=groups, **options))


def _add_bias(y: Variable, bias: Variable | None, window: Window) -> Variable:
    return y if bias is None else y + catalogue.base.reshape(bias, [-1] + [1] * len(window.kernel))


def _by_products(x: Variable, filters: Variable, window: Window, groups: int) -> Variable:
    rank, reshape = len(window.kernel), catalogue.base.reshape
    windows = unfold(x, window)
    batch, channels, *sizes = tools.sizes_of(windows)
    depth, outputs = (
        channels // groups * tools.product(sizes[rank:]),
        catalogue.base.size_at(filters, 0),
    )
    order = [0, 1, *range(rank + 2, 2 * rank + 2), *range(2, rank + 2)]
    columns = reshape(
        windows.transpose(order), tools.option([batch, groups, depth, tools.product(sizes[:rank])])
    )
    rows = reshape(filters, tools.option([groups, outputs // groups, depth]))
    return reshape(rows @ columns, tools.option([batch, outputs, *sizes[:rank]]))


def convolution(
    x: Variable,
    weights: Variable,
    bias: Variable | None,
    data_format: str,
    weights_format: str,
    groups: int = 1,
    **options: Any,
) -> Variable:
    x, filters = to_onnx_layout(x, data_format), to_onnx_layout(weights, weights_format)
    rank = len(data_format) - 2
    window = window_over(spatial_sizes(x, rank), spatial_sizes(filters, rank), **options)
    return to_layout(
        convolve(x, filters, bias, window, groups), onnx_layout(data_format), data_format
    )


def depthwise(weights: Variable, weights_format: str, **options: Any) -> Variable:
    filters = to_layout(weights, weights_format, "IOHW")
    channels, copies, *kernel = tools.sizes_of(filters)
    if isinstance(channels, Variable):
        tools.refuse("it needs the number of channels, which is not known")
    filters = catalogue.base.reshape(filters, tools.option([channels * copies, 1, *kernel]))
    return convolution(weights=filters, weights_format="OIHW", groups=channels, **options)


def convolve_transposed(
    x: Variable, filters: Variable, window: Window, sizes: Sequence[Any], groups: int = 1
) -> Variable:
    """The transpose of the convolution with this window over these sizes, in ONNX's layouts."""
    rank = len(sizes)
    if x.dtype == np.float64:
        whole = _transposed_by_products(x, filters, window, groups)
    else:
        options = {"strides": window.strides, "dilations": window.dilations, "group": groups}
        whole = onnx.ConvTranspose(x, filters, **options)
    ends = zip(spatial_sizes(whole, rank), sizes, window.before, strict=True)
    after = [tools.scalar(size + before - reach) for reach, size, before in ends]
    return pad(whole, window._replace(before=[-pad for pad in window.before], after=after))


def _transposed_by_products(
    x: Variable, filters: Variable, window: Window, groups: int
) -> Variable:
    """A convolution with the mirrored filters, over `x` with zeros between its elements."""
    rank, reshape = len(window.kernel), catalogue.base.reshape
    for axis, step in enumerate(window.strides, 2):
        steps = catalogue.base.range((catalogue.base.size_at(x, axis) - 1) * step + 1)
        is_own = reshape(steps % step < 1, [-1] + [1] * (rank + 1 - axis))
        x = onnx.Where(
            is_own, catalogue.base.gather(x, catalogue.math.divide(steps, step), axis), 0
        )
    inputs, outputs = (catalogue.base.size_at(filters, axis) for axis in (0, 1))
    grouped = reshape(filters, tools.option([groups, inputs // groups, outputs, *window.kernel]))
    shape = tools.option([groups * outputs, inputs // groups, *window.kernel])
    mirrored = catalogue.base.reverse(
        reshape(tools.moved_axis(grouped, 1, 2), shape), range(2, rank + 2)
    )
    margins = [(taps - 1) * gap for taps, gap in zip(window.kernel, window.dilations, strict=True)]
    full = Window(window.kernel, [1] * rank, window.dilations, margins, margins)
    return _by_products(x, mirrored, full, groups)


def deconvolution(
    x: Variable,
    weights: Variable,
    bias: Variable | None,
    data_format: str,
    weights_format: str,
    **options: Any,
) -> Variable:
    x, rank = to_onnx_layout(x, data_format), len(data_format) - 2
    filters = to_layout(weights, weights_format, "IO" + onnx_layout(weights_format)[2:])
    kernel = spatial_sizes(filters, rank)
    windows, counts = nd4j_windows(kernel, **options), spatial_sizes(x, rank)
    sizes = [one.transposed_size(count) for one, count in zip(windows, counts, strict=True)]
    window = window_over(sizes, kernel, **options)
    y = _add_bias(convolve_transposed(x, filters, window, sizes), bias, window)
    return to_layout(y, onnx_layout(data_format), data_format)


def deconvolution_to_shape(op: Op) -> Variable:
    """The transpose of a convolution. Its first three arguments are a shape, filters and images."""
    given = op.arguments
    shape, weights, x = list(given.values())[:3]
    layout = given["data_format"]
    by_letter = dict(zip(layout, entries(shape), strict=True))
    sizes = [by_letter[letter] for letter in onnx_layout(layout)[2:]]
    filters = to_onnx_layout(weights, given["weights_format"])
    options = {name: given[name] for name in ("stride", "padding", "dilation", "padding_mode")}
    window = window_over(sizes, spatial_sizes(filters, len(sizes)), **options)
    return to_layout(
        convolve_transposed(to_onnx_layout(x, layout), filters, window, sizes),
        onnx_layout(layout),
        layout,
    )


def conv_nd(
    x: Variable, weights: Variable, bias: Variable | None, groups: int, **options: Any
) -> Variable:
    rank = tools.rank_of(weights) - 2
    window = window_over(
        spatial_sizes(x, rank), spatial_sizes(weights, rank), windows_of, **options
    )
    return convolve(x, weights, bias, window, groups)


def deconv_nd(
    x: Variable,
    weights: Variable,
    bias: Variable | None,
    size: Sizes | None,
    groups: int,
    output_padding: tuple[int, ...],
    **options: Any,
) -> Variable:
    rank = tools.rank_of(weights) - 2
    windows = windows_of(tuple(spatial_sizes(weights, rank)), **options)
    counts, extras = spatial_sizes(x, rank), per_axis(output_padding, rank, "output_padding")
    sizes = (
        entries(size)
        if size is not None
        else [
            one.transposed_size(*pair) for one, *pair in zip(windows, counts, extras, strict=True)
        ]
    )
    window = window_of(windows, transposed_overhangs(windows, counts, sizes, output_padding))
    return _add_bias(convolve_transposed(x, weights, window, sizes, groups), bias, window)
