"""Enlarge by repeating. The data format tells how many spatial axes there are."""

from __future__ import annotations

from ...values.specs import TensorSpec, product, spec_of
from ...values.types import Array
from ..arguments.sizes import check_growth
from ..windows.layouts import layout_shape, standard_shape
from ..windows.slides import Ints


def upsampling2d(x: Array, factor: Ints, data_format: str) -> Array:
    upsampling_specs(spec_of(x), factor, data_format)
    # The last axis first, so that the larger copies move whole rows.
    for axis, count in reversed(list(enumerate(factor, first_spatial_axis(data_format)))):
        x = x.repeat(count, axis)
    return x


def first_spatial_axis(data_format: str) -> int:
    return 1 if data_format.endswith("C") else 2


def upsampling_specs(x: TensorSpec, factor: Ints, data_format: str) -> TensorSpec:
    shape = standard_shape(x, data_format, "x")
    sizes = list(map(product, zip(shape[2:], factor, strict=True)))
    for old, new in zip(shape[2:], sizes, strict=True):
        check_growth(old, new, "factor")
    return TensorSpec(layout_shape((*shape[:2], *sizes), data_format), x.dtype)
