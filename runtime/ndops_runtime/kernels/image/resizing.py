"""Resize images. `resize_weights` has the weights of each method."""

from __future__ import annotations

import functools
import math
from typing import Any, TypeAlias

import numpy as np

from ...signature.binding import is_variable
from ...signature.slots import Slots
from ...values.dtypes import FLOAT32
from ...values.specs import Shape, TensorSpec, spec_of
from ...values.types import Array
from ..arguments.sizes import check_growth
from ..windows.layouts import concrete_shape
from .resize_weights import (
    FILTERS,
    Coordinates,
    Grid,
    Rounding,
    filter_taps,
    keys_cubic,
    resample_images,
    resize_by_nearest,
)

Pair: TypeAlias = tuple[int, ...]

_NEAREST_CODE, _HALF_PIXEL_CODE, _HALF_PIXEL_NN_CODE = 1, 1, 2


def _resized_shape(
    x: TensorSpec, size: Pair | TensorSpec, preserve_aspect_ratio: bool
) -> Shape | None:
    if not isinstance(size, TensorSpec) and min(size) < 0:
        raise ValueError(f"size must not be negative, and is {size}")
    if x.shape is None:
        return None
    if len(x.shape) not in (3, 4):
        raise ValueError(f"x must have 3 or 4 axes, not shape {x.shape}")
    *batch, old_height, old_width, channels = x.shape
    height, width = (None, None) if isinstance(size, TensorSpec) else size
    if 0 in (old_height, old_width) and height and (width or preserve_aspect_ratio):
        raise ValueError(f"images of shape {x.shape} have no pixels to resize")
    if preserve_aspect_ratio:
        width = 0 if height == 0 else None
        if height and old_height and old_width:
            width = math.ceil(height / (old_height / old_width))
    check_growth(old_height, height, "size")
    check_growth(old_width, width, "size")
    return (*batch, height, width, channels)


def _new_size(x: Array, size: Pair, preserve_aspect_ratio: bool = False) -> Pair:
    return concrete_shape(_resized_shape(spec_of(x), size, preserve_aspect_ratio) or ())[-3:-1]


def _grid(
    align_corners: bool, half_pixel_centers: bool, centred: Coordinates = "half_pixel"
) -> Grid:
    return Grid(centred if half_pixel_centers else "asymmetric", align_corners)


def same_dtype_specs(x: TensorSpec, size: Pair | TensorSpec) -> TensorSpec:
    return TensorSpec(_resized_shape(x, size, False), x.dtype)


def float32_specs(
    x: TensorSpec, size: Pair | TensorSpec, preserve_aspect_ratio: bool = False
) -> TensorSpec:
    return TensorSpec(_resized_shape(x, size, preserve_aspect_ratio), FLOAT32)


def resize_bilinear(x: Array, size: Pair, align_corners: bool, half_pixel_centers: bool) -> Array:
    grid = _grid(align_corners, half_pixel_centers)
    return resample_images(x, _new_size(x, size), grid.linear, x.dtype)


def resize_nearest_neighbor(
    x: Array, size: Pair, align_corners: bool, half_pixel_centers: bool
) -> Array:
    grid = _grid(align_corners, half_pixel_centers, "half_pixel_nn")
    return resize_by_nearest(
        x, _new_size(x, size), grid, "round_prefer_ceil" if align_corners else "floor"
    )


def resize_bicubic(x: Array, size: Pair, align_corners: bool, half_pixel_centers: bool) -> Array:
    taps_for = functools.partial(
        _grid(align_corners, half_pixel_centers).cubic,
        coefficient=-0.5 if half_pixel_centers else -0.75,
        exclude_outside=half_pixel_centers,
    )
    return resample_images(x, _new_size(x, size), taps_for, FLOAT32)


def resize_bicubic_encode(
    x: Any, size: Any, align_corners: bool, half_pixel_centers: bool
) -> Slots:
    """ND4J takes the size in int32 only."""
    size = size if is_variable(size) else np.array(size, np.int32)
    return Slots([x, size], b_args=[align_corners, half_pixel_centers])


def resize_area(x: Array, size: Pair, align_corners: bool) -> Array:
    return resample_images(x, _new_size(x, size), Grid(align_corners=align_corners).area, FLOAT32)


def resize_images(
    x: Array, size: Pair, method: object, align_corners: bool, preserve_aspect_ratio: bool
) -> Array:
    size = _new_size(x, size, preserve_aspect_ratio)
    if method == "area":
        return resize_area(x, size, align_corners)
    if method == "bicubic":
        return resize_bicubic(x, size, align_corners, False)
    if method == "nearest":
        return resize_nearest_neighbor(x, size, align_corners, False).astype(FLOAT32)
    return resample_images(x, size, Grid(align_corners=align_corners).linear, FLOAT32)


def resize_images_decode(slots: Slots) -> dict[str, Any]:
    """When the size is an input, the method is the next input or else a lone iArg."""
    size, method = slots.get("inputs", 1), slots.get("inputs", 2)
    if size is None:
        size, method = slots.i_args[:2], slots.get("i_args", 2)
    elif method is None and len(slots.i_args) == 1:
        method = slots.i_args[0]
    flags = dict(zip(("align_corners", "preserve_aspect_ratio"), slots.b_args, strict=False))
    return {"x": slots.get("inputs", 0), "size": size, "method": method} | flags


def resize(
    x: Array,
    size: Pair,
    method: str,
    coordinates: Coordinates | None,
    nearest_mode: Rounding,
    cubic_coefficient: float,
    preserve_aspect_ratio: bool,
    antialias: bool,
    exclude_outside: bool,
) -> Array:
    size = _new_size(x, size, preserve_aspect_ratio)
    if method == "nearest":
        return resize_by_nearest(x, size, Grid(coordinates or "half_pixel_nn"), nearest_mode)
    if method == "area":
        return resize_area(x, size, False)
    if method == "bicubic" and not antialias:
        cubic = functools.partial(
            Grid(coordinates or "half_pixel").cubic,
            coefficient=cubic_coefficient,
            exclude_outside=exclude_outside,
        )
        return resample_images(x, size, cubic, FLOAT32)
    kernel = keys_cubic(cubic_coefficient) if method == "bicubic" else FILTERS[method]
    return resample_images(
        x, size, functools.partial(filter_taps, kernel=kernel, antialias=antialias), FLOAT32
    )


def resize_specs(
    x: TensorSpec, size: Pair | TensorSpec, method: str, preserve_aspect_ratio: bool
) -> TensorSpec:
    shape = _resized_shape(x, size, preserve_aspect_ratio)
    return TensorSpec(shape, x.dtype if method == "nearest" else FLOAT32)


def resize_from_nd4j(method: str = "bilinear") -> dict[str, object]:
    unused: dict[str, object] = {} if method == "bicubic" else {"cubic_coefficient": -0.5}
    return unused | ({"antialias": False} if method == "nearest" else {"nearest_mode": "floor"})


def resize_encode(
    x: Any,
    size: Any,
    method: int,
    coordinates: int | None,
    nearest_mode: int,
    cubic_coefficient: float,
    preserve_aspect_ratio: bool,
    antialias: bool,
    exclude_outside: bool,
) -> Slots:
    """The slots cannot skip the coordinates, so their default is spelt out."""
    if coordinates is None:
        coordinates = _HALF_PIXEL_NN_CODE if method == _NEAREST_CODE else _HALF_PIXEL_CODE
    flags = [preserve_aspect_ratio, antialias, exclude_outside]
    return Slots([x, size], [method, coordinates, nearest_mode], [cubic_coefficient], flags)
