"""Resize images. `resize_weights` has the weights of each method."""

from __future__ import annotations

import functools
import math
from typing import Any, TypeAlias

import numpy as np

from ...signature.binding import is_variable
from ...signature.slots import Slots
from ...values.dtypes import FLOAT32
from ...values.specs import TensorSpec
from ...values.types import Array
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


def _in_proportion(x: Array, rows: int) -> Pair:
    """The size with that many rows that keeps the aspect ratio of `x`."""
    return rows, math.ceil(rows / (x.shape[-3] / x.shape[-2])) if rows else 0


def _grid(
    align_corners: bool, half_pixel_centers: bool, centred: Coordinates = "half_pixel"
) -> Grid:
    return Grid(centred if half_pixel_centers else "asymmetric", align_corners)


def resize_bilinear(x: Array, size: Pair, align_corners: bool, half_pixel_centers: bool) -> Array:
    grid = _grid(align_corners, half_pixel_centers)
    return resample_images(x, size, grid.linear, x.dtype)


def resize_nearest_neighbor(
    x: Array, size: Pair, align_corners: bool, half_pixel_centers: bool
) -> Array:
    grid = _grid(align_corners, half_pixel_centers, "half_pixel_nn")
    return resize_by_nearest(x, size, grid, "round_prefer_ceil" if align_corners else "floor")


def resize_bicubic(x: Array, size: Pair, align_corners: bool, half_pixel_centers: bool) -> Array:
    taps_for = functools.partial(
        _grid(align_corners, half_pixel_centers).cubic,
        coefficient=-0.5 if half_pixel_centers else -0.75,
        exclude_outside=half_pixel_centers,
    )
    return resample_images(x, size, taps_for, FLOAT32)


def resize_bicubic_encode(
    x: Any, size: Any, align_corners: bool, half_pixel_centers: bool
) -> Slots:
    """ND4J takes the size in int32 only."""
    size = size if is_variable(size) else np.array(size, np.int32)
    return Slots([x, size], b_args=[align_corners, half_pixel_centers])


def resize_area(x: Array, size: Pair, align_corners: bool) -> Array:
    return resample_images(x, size, Grid(align_corners=align_corners).area, FLOAT32)


def resize_images(
    x: Array, size: Pair, method: object, align_corners: bool, preserve_aspect_ratio: bool
) -> Array:
    size = _in_proportion(x, size[0]) if preserve_aspect_ratio else size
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
    size = _in_proportion(x, size[0]) if preserve_aspect_ratio else size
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


def resize_specs(x: TensorSpec, method: str) -> TensorSpec:
    """State only the dtype, since the schema states the shape."""
    return TensorSpec(None, x.dtype if method == "nearest" else FLOAT32)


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
