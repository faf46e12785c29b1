"""Grouped convolution and its transpose, along any number of spatial axes.

The gradients of each of `conv_nd`, `deconv_nd` and `conv_nd_weights_bp` are the other two ops.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...ops.catalogue import catalogue
from ...values.specs import Shape, Size, TensorSpec, product, same_shape, same_size
from ...values.types import Array
from ..arguments.sizes import Sizes, at_least_zero, check_growth, shape_from, sizes_of, stack_sizes
from ..numerics.precision import in_float32
from ..windows.convolution.forward import convolve
from ..windows.convolution.gradients import input_gradient
from ..windows.definitions import (
    in_two_or_three_axes,
    padded_for_nd4j,
    steps_of,
    transposed_overhangs,
    with_padding,
)
from ..windows.geometry import Window, counts_of, per_axis, run_cached_rule, slides_of, windows_of
from ..windows.layouts import concrete_shape, shared_rank
from ..windows.slides import Ints, Slides

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients

_OPTIONS = ("stride", "padding", "dilation", "padding_mode", "groups")


@in_float32
def conv_nd(x: Array, weights: Array, bias: Array | None, **options: Any) -> Array:
    run_cached_rule(conv_nd_specs, x, weights, bias, **options)
    slides = slides_of(windows_of, weights.shape[2:], x.shape[2:], **options)
    return convolve(x, weights, slides, bias, options["groups"])


def conv_nd_specs(
    x: TensorSpec, weights: TensorSpec, bias: TensorSpec | None, groups: int, **options: Any
) -> TensorSpec:
    rank = shared_rank(x, weights)
    if rank is None:
        return TensorSpec(None, x.dtype)
    batch, channels, *sizes = x.dims(rank, "x")
    filters, depth, *kernel = weights.dims(rank, "weights")
    _check_groups(filters, groups)
    same_size(channels, product([depth, groups]), "the channels of x and those that weights read")
    windows = windows_of(kernel, **options)
    return TensorSpec((batch, _biased(filters, bias), *counts_of(windows, sizes)), x.dtype)


def _check_groups(filters: Size, groups: int) -> None:
    if not 1 <= groups < 2**31 or (filters or 0) % groups:
        raise ValueError(f"cannot part the first axis of weights, {filters}, in {groups} groups")


def _biased(channels: Size, bias: TensorSpec | None) -> Size:
    shape = None if bias is None else same_shape(bias.shape, (channels,), "bias")
    return channels if shape is None else shape[0]


def conv_nd_definition(
    x: Variable, weights: Variable, bias: Variable | None, groups: int, **values: Any
) -> Variable:
    given = windows_of(sizes_of(weights, "weights")[2:], **values)
    windows, (x, weights) = in_two_or_three_axes(given, x, weights)
    x, options = padded_for_nd4j(x, windows)
    if len(windows) == 2 and groups > 1 and (weights.shape or ())[1:2] == (1,):
        by_channel = catalogue.base.reshape(
            weights, stack_sizes([groups, -1, *sizes_of(weights)[2:]])
        )
        filters = catalogue.base.transpose(by_channel, (2, 3, 0, 1))
        output = catalogue.cnn.depthwise_conv2d(x, filters, bias, **options)
    else:
        plain = catalogue.cnn.conv2d if len(windows) == 2 else catalogue.cnn.conv3d
        filters = catalogue.base.transpose(weights, (*range(2, 2 + len(windows)), 1, 0))
        output = _by_group(plain, x, filters, groups, options)
        output = _with_bias(output, bias)
    return output if len(given) > 1 else catalogue.base.squeeze(output, 2)


def _by_group(
    function: Callable[..., Variable],
    x: Variable,
    filters: Variable,
    groups: int,
    options: Mapping[str, Any],
) -> Variable:
    """Apply an ungrouped convolution to each group. They lie along the last axis of `filters`."""
    if groups == 1:
        return function(x, filters, **options)
    split = catalogue.base.split
    pairs = zip(split(x, groups, 1), split(filters, groups, len(sizes_of(x)) - 1), strict=True)
    return catalogue.base.concat([function(*pair, **options) for pair in pairs], 1)


def _with_bias(output: Variable, bias: Variable | None) -> Variable:
    return output if bias is None else catalogue.nn.bias_add(output, bias, channels_first=True)


@in_float32
def deconv_nd(x: Array, weights: Array, bias: Array | None, **options: Any) -> Array:
    slides = run_cached_rule(transposed_slides, x, weights, bias, **options)
    return input_gradient(x, weights, slides, bias, options["groups"])


def transposed_slides(
    x: TensorSpec, weights: TensorSpec, bias: TensorSpec | None, **options: Any
) -> Slides:
    """Check a call of `deconv_nd` on arrays, and give the windows over its result."""
    output = deconv_nd_specs(x, weights, bias, **options)
    sizes, counts, kernel = (concrete_shape(spec.shape or ())[2:] for spec in (output, x, weights))
    extras = per_axis(options["output_padding"], len(kernel), "output_padding")
    return tuple(map(Window.slide, windows_of(kernel, **options), sizes, counts, extras))


def deconv_nd_specs(
    x: TensorSpec,
    weights: TensorSpec,
    bias: TensorSpec | None,
    size: Sizes | None,
    groups: int,
    output_padding: Ints,
    **options: Any,
) -> TensorSpec:
    rank = shared_rank(x, weights)
    if rank is None:
        return TensorSpec(None, x.dtype)
    batch, channels, *counts = x.dims(rank, "x")
    inputs, depth, *kernel = weights.dims(rank, "weights")
    _check_groups(same_size(channels, inputs, "the channels of x and of weights"), groups)
    windows = windows_of(kernel, **options)
    extras = per_axis(output_padding, len(windows), "output_padding")
    if min(extras) < 0:
        raise ValueError(f"output_padding must be at least 0, not {output_padding}")
    sizes: Shape | None = (None,) * len(windows)
    if size is None:
        sizes = tuple(map(Window.checked_transposed_size, windows, counts, extras))
    else:
        sizes = same_shape(shape_from(size, "size"), sizes, "the spatial part of the result")
    for window, count, new in zip(windows, counts, sizes or (), strict=True):
        check_growth(count, new, "the options")
        if count is not None and window.kernel is not None:
            check_growth(count, window.reach(count), "the stride and dilation")
    return TensorSpec((batch, _biased(product([depth, groups]), bias), *(sizes or ())), x.dtype)


def deconv_nd_gradient(
    grad: Variable, x: Variable, weights: Variable, bias: Variable | None, **values: Any
) -> Gradients:
    options, covered = {name: values[name] for name in _OPTIONS}, grad
    if not _has_as_many_windows(values):
        windows = windows_of(sizes_of(weights, "weights")[2:], **values)
        sizes = sizes_of(grad, "the result")[2:]
        ends = transposed_overhangs(windows, sizes_of(x)[2:], sizes, values["output_padding"])
        covered = _pad_or_crop(grad, ends)
        options |= {"padding": 0, "padding_mode": "valid"}
    return {
        "x": catalogue.cnn.conv_nd(covered, weights, **options),
        "weights": catalogue.grad.conv_nd_weights_bp(covered, weights, x, **options),
        "bias": None if bias is None else _bias_gradient(grad, bias),
    }


def _bias_gradient(grad: Variable, bias: Variable) -> Variable:
    return catalogue.grad.bias_add_bp(grad, bias, grad, channels_first=True).grad_bias


def _has_as_many_windows(values: Mapping[str, Any]) -> bool:
    """Whether a convolution of the result surely has a window for each position of the input."""
    limit = min(values["stride"]) if values["padding_mode"] == "valid" else 1
    return values["size"] is None and max(values["output_padding"]) < limit


def _pad_or_crop(x: Variable, ends: Sequence[tuple[Any, Any]]) -> Variable:
    """`x` with zeros added at the ends of its spatial axes, or with elements cut if negative."""
    padded = with_padding(x, [(at_least_zero(start), at_least_zero(end)) for start, end in ends])
    starts = [at_least_zero(-start) for start, _ in ends]
    sizes = [size + sum(pair) for size, pair in zip(sizes_of(x)[2:], ends, strict=True)]
    return catalogue.base.slice(padded, stack_sizes([0, 0, *starts]), stack_sizes([-1, -1, *sizes]))


def deconv_nd_definition(
    x: Variable,
    weights: Variable,
    bias: Variable | None,
    size: Any,
    groups: int,
    output_padding: Ints,
    **values: Any,
) -> Variable:
    given, counts = windows_of(sizes_of(weights, "weights")[2:], **values), sizes_of(x)[2:]
    if size is None:
        extras = per_axis(output_padding, len(given), "output_padding")
        sizes = list(map(Window.transposed_size, given, counts, extras))
    else:
        listed = (
            size
            if isinstance(size, tuple)
            else catalogue.base.cast(catalogue.base.reshape(size, -1), "int64")
        )
        sizes = [listed[axis] for axis in range(len(given))]
    windows, (x, weights) = in_two_or_three_axes(given, x, weights)
    plain = catalogue.cnn.deconv2d if len(windows) == 2 else catalogue.cnn.deconv3d
    # ND4J's transposed filters have their output channels before their input channels.
    filters = catalogue.base.transpose(weights, (*range(2, 2 + len(windows)), 1, 0))
    whole = _by_group(plain, x, filters, groups, steps_of(windows))
    whole = whole if len(given) > 1 else catalogue.base.squeeze(whole, 2)
    ends = transposed_overhangs(given, counts, sizes, output_padding)
    return _with_bias(_pad_or_crop(whole, [(-start, -end) for start, end in ends]), bias)
