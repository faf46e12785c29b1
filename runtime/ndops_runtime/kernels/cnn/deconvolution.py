"""Transposed convolutions: what a convolution's gradient does to its input."""

from __future__ import annotations

from typing import Any

from ...values.specs import Size, TensorSpec
from ...values.types import Array
from ..arguments.sizes import check_growth
from ..numerics.precision import in_float32
from ..windows.convolution.gradients import input_gradient
from ..windows.geometry import (
    Window,
    nd4j_windows,
    run_cached_rule,
    slides_of,
    without_unused_padding,
)
from ..windows.layouts import in_layout, known_sizes, layout_shape, standard_shape, to_standard
from .convolution import channels_with_bias, standard_shapes
from .convolution import kernel_size_of as kernel_size_of


@in_float32
def deconv2d(x: Array, weights: Array, bias: Array | None, **options: Any) -> Array:
    spec, layout = (
        run_cached_rule(deconvolution_specs, x, weights, bias, **options),
        options["data_format"],
    )
    filters = to_standard(weights, options["weights_format"]).swapaxes(0, 1)
    sizes = known_sizes(standard_shape(spec, layout, "output")[2:])
    slides = slides_of(nd4j_windows, filters.shape[2:], sizes, **options)
    return in_layout(input_gradient(to_standard(x, layout), filters, slides, bias), layout)


deconv3d = deconv2d


def deconvolution_specs(
    x: TensorSpec, weights: TensorSpec, bias: TensorSpec | None, **options: Any
) -> TensorSpec:
    (batch, _, *counts), (outputs, _, *kernel) = standard_shapes(x, weights, **options)
    sizes = map(_checked_size, nd4j_windows(kernel, **options), counts)
    shape = (batch, channels_with_bias(outputs, bias), *sizes)
    return TensorSpec(layout_shape(shape, options["data_format"]), x.dtype)


def _checked_size(window: Window, count: Size) -> Size:
    if count is None or (window.kernel is None and window.mode == "valid"):
        return None
    size: int = window.transposed_size(count)
    if window.mode == "valid" and not count:
        raise ValueError("a spatial axis of x is empty")
    if window.mode == "valid" and size < 1:
        raise ValueError(
            f"padding {window.before} leaves nothing of a size of {window.reach(count)}"
        )
    check_growth(count, size, "the stride and dilation")
    return size


deconv2d_from_nd4j = deconv3d_from_nd4j = without_unused_padding
