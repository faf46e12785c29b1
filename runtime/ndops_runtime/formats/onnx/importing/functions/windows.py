"""Convolution and pooling."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from .....ir.variable import Variable
from .....kernels.windows.geometry import windows_of
from .....ops.catalogue import catalogue
from .....values.specs import same_shape
from ....conversion import tools

Ints: TypeAlias = list[int] | None
_MODES = {"NOTSET": "valid", "": "valid", "VALID": "valid"}
_MODES |= {"SAME_UPPER": "same", "SAME_LOWER": "same_lower"}


def _window(auto_pad: str, pads: Ints, strides: Ints, dilations: Ints) -> dict[str, Any]:
    """The options of `cnn.WindowConfig`."""
    if auto_pad not in _MODES:
        tools.refuse(f"auto_pad={auto_pad!r} is not supported")
    if auto_pad not in ("NOTSET", "") and any(pads or ()):
        tools.refuse(f"it has both auto_pad={auto_pad} and pads")
    return {
        "stride": strides or 1,
        "padding": pads or 0,
        "dilation": dilations or 1,
        "padding_mode": _MODES[auto_pad],
    }


def check_kernel(W: Variable, kernel_shape: Ints) -> None:
    if kernel_shape:
        same_shape(W.shape, (None, None, *kernel_shape), "by kernel_shape, the weights")


def filtering(W: Variable, group: int, kernel_shape: Ints, **window: Any) -> dict[str, Any]:
    check_kernel(W, kernel_shape)
    return _window(**window) | {"groups": group}


def conv(X: Variable, W: Variable, B: Variable | None, **attributes: Any) -> Variable:
    return catalogue.cnn.conv_nd(X, W, B, **filtering(W, **attributes))


def conv_transpose(
    X: Variable,
    W: Variable,
    B: Variable | None,
    output_padding: Ints,
    output_shape: Ints,
    **attributes: Any,
) -> Variable:
    options = filtering(W, **attributes)
    options["output_padding"] = output_padding or 0
    if output_shape:  # it sets the padding
        mode = "same" if options["padding_mode"] == "same" else "same_lower"
        size = output_shape[2:] if len(output_shape) == X.ndim else output_shape
        options |= {"size": size, "padding": 0, "padding_mode": mode}
    return catalogue.cnn.deconv_nd(X, W, B, **options)


def _pooling(
    X: Variable, kernel_shape: list[int], ceil_mode: bool, **window: Any
) -> dict[str, Any]:
    X.spec.dims(len(kernel_shape) + 2, "by kernel_shape, the input")
    return _window(**window) | {"kernel_size": kernel_shape, "ceil_mode": ceil_mode}


def max_pool(X: Variable, storage_order: int, **attributes: Any) -> list[Variable]:
    """The indices count through the whole tensor."""
    base, options = catalogue.base, _pooling(X, **attributes)
    maxima = catalogue.cnn.max_pool_nd(X, **options)
    if tools.output_count() < 2:
        return [maxima]
    indices = catalogue.cnn.argmax_pool_nd(X, **options)
    batch, channels, *sizes = tools.sizes_of(X)
    if storage_order:  # the first spatial axis runs fastest
        rest, indices = indices, base.zeros_like(indices)
        for size in reversed(sizes):
            rest, indices = rest // size, indices * size + rest % size
    planes = tools.steps(batch * channels)
    shape = tools.option([batch, channels, *[1] * len(sizes)])
    return [maxima, base.reshape(planes, shape) * tools.product(sizes) + indices]


def average_pool(X: Variable, count_include_pad: bool, **attributes: Any) -> Variable:
    options = _pooling(X, **attributes)
    return catalogue.cnn.avg_pool_nd(
        X, **options, divisor="window" if count_include_pad else "elements"
    )


def lp_pool(X: Variable, p: int, **attributes: Any) -> Variable:
    return root(
        catalogue.cnn.avg_pool_nd(abs(X) ** p, **_pooling(X, **attributes), divisor="one"), p
    )


def root(sums: Variable, p: int) -> Variable:
    """The p-th root. Its slope at 0 is infinite, so the gradient there is taken as 0."""
    is_zero, select = catalogue.math.equals(sums, 0), catalogue.base.select
    return select(is_zero, 0, select(is_zero, 1, sums) ** (1 / p))


def max_unpool(
    X: Variable,
    indices: Variable,
    output_shape: Variable | None,
    kernel_shape: list[int],
    pads: Ints,
    strides: Ints,
) -> Variable:
    base, rank = catalogue.base, len(kernel_shape)
    batch, channels, *counts = tools.sizes_of(X)
    pads, strides = pads or [0] * 2 * rank, strides or [1] * rank
    sizes = [
        (count - 1) * stride + kernel - before - after
        for count, stride, kernel, before, after in zip(
            counts, strides, kernel_shape, pads[:rank], pads[rank:], strict=True
        )
    ]
    shape = tools.vector([batch, channels, *sizes]) if output_shape is None else output_shape
    zeros = base.broadcast_to(tools.tensor(0, X.dtype), tools.option(shape))
    flat = (base.reshape(tensor, -1) for tensor in (zeros, indices, X))
    return base.reshape_as(base.scatter_elements(*flat), zeros)


def tap_places(
    kernel: list[Any], counts: list[Any], strides: Ints, pads: Ints, dilations: Ints
) -> list[Variable]:
    """For each axis, where each tap of each window lies. They broadcast to (taps, *counts)."""
    rank, places = len(kernel), []
    taps = tools.steps(tools.product(kernel))[(slice(None), *[None] * rank)]
    for axis in range(rank):
        own = taps // tools.product(kernel[axis + 1 :]) % kernel[axis]
        starts = tools.steps(counts[axis])[(slice(None), *[None] * (rank - 1 - axis))]
        stride, dilation = (steps[axis] if steps else 1 for steps in (strides, dilations))
        places.append(starts * stride + own * dilation - (pads[axis] if pads else 0))
    return places


def col2im(
    columns: Variable, image_shape: Variable, block_shape: Variable, **window: Any
) -> Variable:
    base, rank = catalogue.base, image_shape.spec.size or block_shape.spec.size
    if rank is None:
        tools.refuse("it needs the length of image_shape, which is not known")
    sizes, kernel = (
        [tools.scalar(listed[axis]) for axis in range(rank)]
        for listed in (image_shape, block_shape)
    )
    windows = windows_of(
        kernel,
        stride=tuple(window["strides"] or [1]),
        padding=tuple(window["pads"] or [0]),
        dilation=tuple(window["dilations"] or [1]),
        padding_mode="valid",
    )
    counts = [one.count(size) for one, size in zip(windows, sizes, strict=True)]
    flat: Any = 0
    is_inside: Any = True
    for places, size in zip(tap_places(kernel, counts, **window), sizes, strict=True):
        flat, is_inside = flat * size + places, (places >= 0) & (places < size) & is_inside
    batch, depth, _ = tools.sizes_of(columns)
    channels, area = depth // tools.product(kernel), tools.product(sizes)
    # What falls on padding goes to one more row, which is dropped.
    rows = base.reshape(base.select(is_inside, flat, tools.tensor(area, np.int64)), -1)
    planes = base.reshape(columns, tools.option([batch * channels, base.size(rows)]))
    totals = base.unsorted_segment_sum(base.transpose(planes), rows, area + 1)
    return base.reshape(base.transpose(totals[:-1]), tools.option([batch, channels, *sizes]))
