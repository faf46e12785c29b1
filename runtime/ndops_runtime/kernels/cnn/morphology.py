"""Greyscale morphology."""

from __future__ import annotations

from ...values.specs import Shape, TensorSpec
from ...values.types import Array
from ..windows.geometry import counts_of, slides_of, windows_of
from ..windows.layouts import in_layout, to_standard
from ..windows.pooling import weighted_max_pool
from ..windows.slides import Ints


def dilation2d(x: Array, weights: Array, dilation: Ints, stride: Ints, padding_mode: str) -> Array:
    slides = slides_of(
        windows_of,
        weights.shape[:2],
        x.shape[1:3],
        stride=stride[1:3],
        dilation=dilation[1:3],
        padding_mode=padding_mode,
    )
    output = weighted_max_pool(to_standard(x, "NHWC"), weights.transpose(2, 0, 1), slides)
    return in_layout(output, "NHWC")


def dilation2d_specs(
    x: TensorSpec,
    weights: TensorSpec,
    dilation: Ints | TensorSpec,
    stride: Ints | TensorSpec,
    padding_mode: str,
) -> TensorSpec:
    shape, kernel = x.dims(4, "x"), weights.dims(3, "weights")
    counts: Shape = (None, None)
    if not isinstance(dilation, TensorSpec) and not isinstance(stride, TensorSpec):
        windows = windows_of(kernel[:2], stride[1:3], dilation[1:3], padding_mode)
        counts = counts_of(windows, shape[1:3])
    return TensorSpec((shape[0], *counts, None), x.dtype)
