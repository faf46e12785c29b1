"""Take regions out of images: boxes, or every window."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ...values.convert import checked_cast
from ...values.dtypes import FLOAT32, FLOAT64, is_float
from ...values.specs import TensorSpec, product, spec_of
from ...values.types import Array
from ..arguments.checks import check_indices
from ..arguments.sizes import Sizes
from ..arguments.whole_numbers import check_whole, round_options
from ..windows.columns import patches
from ..windows.geometry import counts_of, slides_of, windows_of
from ..windows.layouts import concrete_shape, to_standard
from ..windows.slides import Ints

Method: TypeAlias = Literal["bilinear", "nearest"]


class _Samples(NamedTuple):
    """Where crops sample one axis, each of shape (boxes, samples)."""

    below: Array
    above: Array
    fraction: Array
    outside: Array


def _samples(ends: Array, size: int, count: int, method: Method) -> _Samples:
    along = np.linspace(0, 1, count) if count > 1 else np.array([0.5])
    positions = (ends[:, :1] * (1 - along) + ends[:, 1:] * along) * (size - 1)
    # In float32, as in ND4J, a position that should be on an edge or a tie is exactly there.
    rounded = positions.astype(FLOAT32)
    outside = ~((rounded >= 0) & (rounded <= size - 1))
    if method == "nearest":
        positions = np.floor(rounded.astype(FLOAT64) + 0.5)
    positions = np.where(outside, 0, positions).clip(0, size - 1)
    below = positions.astype(np.intp)
    return _Samples(below, np.ceil(positions).astype(np.intp), positions - below, outside)


def crop_and_resize(
    x: Array,
    boxes: Array,
    box_indices: Array,
    size: Ints,
    method: Method,
    extrapolation_value: float,
) -> Array:
    check_indices(box_indices, len(x), "box_indices")
    boxes = boxes.astype(FLOAT64)
    rows, columns = (
        _samples(boxes[:, axis::2], x.shape[axis + 1], size[axis], method) for axis in (0, 1)
    )
    working = FLOAT32 if is_float(x.dtype) and x.dtype != FLOAT64 else FLOAT64

    def pixels(row: Array, column: Array) -> Array:
        return np.asarray(x[box_indices[:, None, None], row[:, :, None], column[:, None]])

    def between(first: Array, second: Array, fraction: Array) -> Array:
        first = first.astype(working, copy=False)
        return np.asarray(
            first + (second.astype(working, copy=False) - first) * fraction.astype(working)
        )

    if method == "nearest":
        crops = pixels(rows.below, columns.below)
    else:
        top, bottom = (
            between(
                pixels(row, columns.below),
                pixels(row, columns.above),
                columns.fraction[:, None, :, None],
            )
            for row in (rows.below, rows.above)
        )
        mixed = between(top, bottom, rows.fraction[:, :, None, None])
        crops = (mixed if is_float(x.dtype) else np.rint(mixed)).astype(x.dtype, copy=False)
    outside = rows.outside[:, :, None] | columns.outside[:, None]
    check_whole(x.dtype, extrapolation_value=extrapolation_value)
    crops[outside] = checked_cast(extrapolation_value, x.dtype)
    if is_float(x.dtype):
        crops[np.isnan(boxes).any(1)] = np.nan
    return crops


def crop_and_resize_nd4j_dtypes(x: Any, extrapolation_value: Any) -> dict[str, Any]:
    return round_options(x, extrapolation_value=extrapolation_value)


def crop_and_resize_specs(x: TensorSpec, box_indices: TensorSpec, size: Sizes) -> TensorSpec:
    check_indices(box_indices.value, x.dims(4, "x")[0], "box_indices")
    height, width = (None, None) if isinstance(size, TensorSpec) else size
    return TensorSpec((None, height, width, None), x.dtype)


def extract_image_patches(
    x: Array, kernel_size: Ints, stride: Ints, dilation: Ints, padding_mode: str
) -> Array:
    spec = extract_image_patches_specs(spec_of(x), kernel_size, stride, dilation, padding_mode)
    shape = concrete_shape(spec.dims(4, "output"))
    if 0 in shape:
        return np.empty(shape, x.dtype)
    slides = slides_of(
        windows_of,
        kernel_size,
        x.shape[1:3],
        stride=stride,
        dilation=dilation,
        padding_mode=padding_mode,
    )
    view = patches(to_standard(x, "NHWC"), slides, channels_last=True)
    return view.transpose(0, 4, 5, 2, 3, 1).copy().reshape(shape)


def extract_image_patches_specs(
    x: TensorSpec, kernel_size: Ints, stride: Ints, dilation: Ints, padding_mode: str
) -> TensorSpec:
    shape = x.dims(4, "x")
    counts = counts_of(windows_of(kernel_size, stride, dilation, padding_mode), shape[1:3])
    return TensorSpec((shape[0], *counts, product([*kernel_size, shape[3]])), x.dtype)
