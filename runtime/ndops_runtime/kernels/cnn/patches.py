"""Copy the windows out of images, and add them back."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...values.convert import checked_cast
from ...values.specs import Shape, TensorSpec
from ...values.types import Array
from ..arguments.whole_numbers import check_whole, round_options
from ..numerics.precision import in_float32
from ..windows.columns import add_patches, patches
from ..windows.geometry import counts_of, nd4j_windows, run_cached_rule
from ..windows.layouts import concrete_shape
from ..windows.slides import Ints, Slide, Slides


def _slides(size: Ints, columns: Shape, stride: Ints, padding: Ints, dilation: Ints) -> Slides:
    """The windows that columns of this shape hold. They start at `padding` in every mode."""
    kernel, counts = concrete_shape(columns[2:4]), concrete_shape(columns[4:])
    return tuple(map(Slide, size, kernel, stride, dilation, padding, counts))


def im2col(x: Array, pad_value: float, **options: Any) -> Array:
    shape = concrete_shape(run_cached_rule(im2col_specs, x, **options).shape or ())
    if 0 in shape:
        return np.empty(shape, x.dtype)
    slides = _slides(x.shape[2:], shape, options["stride"], options["padding"], options["dilation"])
    check_whole(x.dtype, pad_value=pad_value)
    return patches(x, slides, checked_cast(pad_value, x.dtype).item()).copy()


def im2col_nd4j_dtypes(x: Any, pad_value: Any) -> dict[str, Any]:
    return round_options(x, pad_value=pad_value)


def im2col_specs(x: TensorSpec, kernel_size: Ints, padding: Ints, **options: Any) -> TensorSpec:
    shape = x.dims(4, "x")
    counted = padding if options["padding_mode"] == "valid" else 0  # "same" only moves the windows
    counts = counts_of(nd4j_windows(kernel_size, padding=counted, **options), shape[2:])
    return TensorSpec((*shape[:2], *kernel_size, *counts), x.dtype)


@in_float32
def col2im(x: Array, size: Ints, stride: Ints, padding: Ints, dilation: Ints) -> Array:
    output = np.zeros((*x.shape[:2], *size), x.dtype)
    add_patches(output, x, _slides(size, x.shape, stride, padding, dilation))
    return output
