"""Convolutions that filter each channel on its own."""

from __future__ import annotations

from typing import Any

from ...signature.descriptor import Descriptor
from ...signature.slots import Slots, decode_declared, encode_declared
from ...values.specs import Shape, TensorSpec, product
from ...values.types import Array
from ..numerics.precision import in_float32
from ..windows.geometry import counts_of, nd4j_windows, run_cached_rule
from ..windows.layouts import layout_shape, to_standard
from .convolution import (
    channels_with_bias,
    convolve_in_layout,
    pointwise_conv2d,
    pointwise_conv2d_specs,
    standard_shapes,
)
from .convolution import kernel_size_of as kernel_size_of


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
    return pointwise_conv2d(filtered, point_weights, bias, **options)


def separable_conv2d_specs(
    x: TensorSpec,
    depth_weights: TensorSpec,
    point_weights: TensorSpec | None,
    bias: TensorSpec | None,
    **options: Any,
) -> TensorSpec:
    if point_weights is None:
        return depthwise_conv2d_specs(x, depth_weights, bias, **options)
    filtered = depthwise_conv2d_specs(x, depth_weights, None, **options)
    return pointwise_conv2d_specs(filtered, point_weights, bias, **options)


def depth_kernel_size_of(depth_weights: TensorSpec, weights_format: str) -> Shape:
    return kernel_size_of(depth_weights, weights_format)


def separable_conv2d_decode(descriptor: Descriptor, slots: Slots) -> dict[str, Any]:
    """A lone optional input is the pointwise filters if it has 4 axes, and else the bias."""
    found = decode_declared(descriptor, slots)
    if "point_weights" in found and "bias" not in found:
        shape = found["point_weights"].shape
        if shape is None:
            raise ValueError(
                "the rank of the last input must be known, to tell filters from a bias"
            )
        if len(shape) != 4:
            found["bias"] = found.pop("point_weights")
    return found


def separable_conv2d_encode(descriptor: Descriptor, arguments: dict[str, Any]) -> Slots:
    """With no pointwise filters, the bias moves down to their slot."""
    if arguments["point_weights"] is None:
        arguments = arguments | {"point_weights": arguments["bias"], "bias": None}
    return encode_declared(descriptor, arguments)
