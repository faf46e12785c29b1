"""Transposed convolutions: what a convolution's gradient does to its input."""

from __future__ import annotations

from typing import Any

from ...values.specs import TensorSpec
from ...values.types import Array
from ..numerics.precision import in_float32
from ..windows.convolution.gradients import input_gradient
from ..windows.geometry import (
    Window,
    nd4j_windows,
    run_cached_rule,
    slides_of,
)
from ..windows.layouts import concrete_shape, in_layout, layout_shape, standard_shape, to_standard
from .convolution import channels_with_bias, standard_shapes
from .convolution import kernel_size_of as kernel_size_of


@in_float32
def deconv2d(x: Array, weights: Array, bias: Array | None, **options: Any) -> Array:
    spec, layout = (
        run_cached_rule(deconvolution_specs, x, weights, bias, **options),
        options["data_format"],
    )
    filters = to_standard(weights, options["weights_format"]).swapaxes(0, 1)
    sizes = concrete_shape(standard_shape(spec, layout, "output")[2:])
    slides = slides_of(nd4j_windows, filters.shape[2:], sizes, **options)
    return in_layout(input_gradient(to_standard(x, layout), filters, slides, bias), layout)


def deconvolution_specs(
    x: TensorSpec, weights: TensorSpec, bias: TensorSpec | None, **options: Any
) -> TensorSpec:
    (batch, _, *counts), (outputs, _, *kernel) = standard_shapes(x, weights, **options)
    sizes = list(map(Window.checked_transposed_size, nd4j_windows(kernel, **options), counts))
    if options["padding_mode"] == "valid" and 0 in (*counts, *sizes):
        raise ValueError("a spatial axis of x is empty, or the padding leaves nothing of it")
    shape = (batch, channels_with_bias(outputs, bias), *sizes)
    return TensorSpec(layout_shape(shape, options["data_format"]), x.dtype)
