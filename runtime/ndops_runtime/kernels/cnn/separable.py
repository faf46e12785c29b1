"""Convolutions that filter each channel on its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...signature.slots import Slots
from ...values.specs import Shape, TensorSpec, product
from ...values.types import Array
from ..numerics.precision import in_float32
from ..windows.geometry import counts_of, nd4j_windows, run_cached_rule, without_unused_padding
from ..windows.layouts import layout_shape, to_standard
from .convolution import (
    POINTWISE,
    channels_with_bias,
    conv2d,
    convolve_in_layout,
    standard_shapes,
)
from .convolution import kernel_size_of as kernel_size_of

if TYPE_CHECKING:
    pass

_PAIRS = ("kernel_size", "stride", "padding", "dilation")
_CHOICES = ("padding_mode", "data_format", "weights_format")


@in_float32
def depthwise_conv2d(x: Array, weights: Array, bias: Array | None, **options: Any) -> Array:
    run_cached_rule(depthwise_conv2d_specs, x, weights, bias, **options)
    filters = channel_filters(weights, options["weights_format"])
    return convolve_in_layout(
        x, filters, bias, groups=x.shape[options["data_format"].index("C")], **options
    )


def channel_filters(weights: Array, weights_format: str) -> Array:
    """Depthwise weights as those of a convolution with a group for each channel."""
    by_channel = to_standard(weights, weights_format).swapaxes(0, 1)
    channels, multiplier, *kernel = by_channel.shape
    return by_channel.reshape(channels * multiplier, 1, *kernel)


def depthwise_conv2d_specs(
    x: TensorSpec, weights: TensorSpec, bias: TensorSpec | None, **options: Any
) -> TensorSpec:
    (batch, channels, *sizes), (multiplier, _, *kernel) = standard_shapes(x, weights, **options)
    outputs = channels_with_bias(product([channels, multiplier]), bias)
    shape = (batch, outputs, *counts_of(nd4j_windows(kernel, **options), sizes))
    return TensorSpec(layout_shape(shape, options["data_format"]), x.dtype)


@in_float32
def separable_conv2d(
    x: Array, depth_weights: Array, point_weights: Array | None, bias: Array | None, **options: Any
) -> Array:
    if point_weights is None:
        return depthwise_conv2d(x, depth_weights, bias, **options)
    filtered = depthwise_conv2d(x, depth_weights, None, **options)
    return conv2d(filtered, point_weights, bias, **options | POINTWISE)


def depth_kernel_size_of(depth_weights: TensorSpec, weights_format: str) -> Shape:
    return kernel_size_of(depth_weights, weights_format)


def separable_conv2d_decode(slots: Slots) -> dict[str, Any]:
    return decode_separable(slots, ("x", "depth_weights"))


def separable_conv2d_encode(**arguments: Any) -> Slots:
    return encode_separable(arguments, ("x", "depth_weights"))


def decode_separable(slots: Slots, required: Sequence[str]) -> dict[str, Any]:
    """A lone input after the `required` ones is the pointwise filters if it has 4 axes."""
    optional: tuple[str, ...] = ("point_weights", "bias")
    if len(slots.inputs) == len(required) + 1:
        shape = slots.inputs[-1].shape
        if shape is None:
            raise ValueError(
                "the rank of the last input must be known, to tell filters from a bias"
            )
        optional = optional if len(shape) == 4 else ("bias",)
    pairs = {name: slots.i_args[2 * at : 2 * at + 2] for at, name in enumerate(_PAIRS)}
    choices = dict(zip(_CHOICES, slots.i_args[2 * len(_PAIRS) :], strict=False))
    return dict(zip((*required, *optional), slots.inputs, strict=False)) | pairs | choices


def encode_separable(arguments: Mapping[str, Any], required: Sequence[str]) -> Slots:
    inputs = [arguments[name] for name in (*required, "point_weights", "bias")]
    sizes = [size for name in _PAIRS for size in arguments[name]]
    codes = [arguments[name] for name in _CHOICES]
    return Slots([tensor for tensor in inputs if tensor is not None], sizes + codes)


depthwise_conv2d_from_nd4j = separable_conv2d_from_nd4j = without_unused_padding
