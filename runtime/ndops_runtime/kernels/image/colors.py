"""Conversions between color spaces, and adjustments of contrast, hue and saturation."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from ...values.dtypes import is_float
from ...values.specs import TensorSpec, one_axis, reduced_shape, same_size, spec_of
from ...values.types import Array
from ..numerics.precision import in_float32

_Weights: TypeAlias = Sequence[Sequence[float]]  # a row for each channel of the result

_LUMA = (0.299, 0.587, 0.114)
_TO_GRAY = ((0.2989, 0.587, 0.114),)
_TO_YIQ = (_LUMA, (0.59590059, -0.27455667, -0.32134392), (0.2115, -0.52273617, 0.31119955))
_FROM_YIQ = (
    (1, 0.95598634, 0.6208248),
    (1, -0.27201283, -0.64720424),
    (1, -1.10674021, 1.70423049),
)
_TO_YUV = (_LUMA, (-0.14714119, -0.2888691, 0.43601035), (0.61497538, -0.51496512, -0.10001026))
_FROM_YUV = ((1, 0, 1.13988303), (1, -0.394642334, -0.58062185), (1, 2.03206185, 0))


def conversion_specs(x: TensorSpec, axis: int) -> TensorSpec:
    if x.shape is not None and x.size != 0:
        same_size(
            x.shape[one_axis(axis, len(x.shape))], 3, "the numbers of channels and of primaries"
        )
    return TensorSpec(x.shape, x.dtype)


def grayscale_specs(x: TensorSpec, axis: int) -> TensorSpec:
    if x.shape is not None:
        channels = x.shape[one_axis(axis, len(x.shape))]
        same_size(channels, 3, "the numbers of channels and of primaries")
    return TensorSpec(reduced_shape(x.shape, axis, keepdims=True), x.dtype)


@in_float32
def _recolor(x: Array, axis: int, change: Callable[[Array, Array, Array], list[Array]]) -> Array:
    """Replace the three channels by what `change` makes of them."""
    conversion_specs(spec_of(x), axis)
    return np.concatenate(change(*np.split(x, 3, axis)), axis) if x.size else x.copy()


def _ratio(top: Array, bottom: Array) -> Array:
    return np.asarray(np.divide(top, bottom, out=np.zeros_like(top), where=bottom != 0))


def _hsv(red: Array, green: Array, blue: Array) -> list[Array]:
    value = np.maximum(np.maximum(red, green), blue)
    chroma = value - np.minimum(np.minimum(red, green), blue)
    sector = np.select(
        [red == value, green == value],
        [_ratio(green - blue, chroma), _ratio(blue - red, chroma) + 2],
        _ratio(red - green, chroma) + 4,
    )
    return [sector / 6 + (sector < 0), _ratio(chroma, value), value]


def _rgb(hue: Array, saturation: Array, value: Array) -> list[Array]:
    sector = hue * 6
    chroma = value * saturation
    # How much of the chroma each primary lacks. As in ND4J, any stray hue extends the last sector.
    lacks = [
        (2 - abs(sector - 3)).clip(0, 1),
        (abs(sector - 2) - 1).clip(0, 1),
        np.where((sector >= 0) & (sector < 5), (3 - sector).clip(0, 1), sector - 5),
    ]
    return [value - chroma * lack for lack in lacks]


def _mix(weights: _Weights, first: Array, second: Array, third: Array) -> list[Array]:
    return [a * first + b * second + c * third for a, b, c in weights]


def rgb_to_hsv(x: Array, axis: int) -> Array:
    return _recolor(x, axis, _hsv)


def hsv_to_rgb(x: Array, axis: int) -> Array:
    return _recolor(x, axis, _rgb)


def rgb_to_yiq(x: Array, axis: int) -> Array:
    return _recolor(x, axis, functools.partial(_mix, _TO_YIQ))


def yiq_to_rgb(x: Array, axis: int) -> Array:
    return _recolor(x, axis, functools.partial(_mix, _FROM_YIQ))


def rgb_to_yuv(x: Array, axis: int) -> Array:
    return _recolor(x, axis, functools.partial(_mix, _TO_YUV))


def yuv_to_rgb(x: Array, axis: int) -> Array:
    return _recolor(x, axis, functools.partial(_mix, _FROM_YUV))


@in_float32
def rgb_to_grayscale(x: Array, axis: int) -> Array:
    grayscale_specs(spec_of(x), axis)
    if is_float(x.dtype):
        return _mix(_TO_GRAY, *np.split(x, 3, axis))[0]
    # These weights add up to 1, so that a gray keeps its level at any bit depth.
    (gray,) = _mix((_LUMA,), *np.split(x.astype(np.float64), 3, axis))
    return np.asarray(np.rint(gray), x.dtype)


@in_float32
def _scale_contrast(x: Array, factor: float, axes: tuple[int, ...]) -> Array:
    if not x.size:
        return x.copy()
    mean = x.mean(axes, np.float64, keepdims=True).astype(x.dtype)
    return np.asarray((x - mean) * factor + mean)


def adjust_contrast(x: Array, factor: float) -> Array:
    return _scale_contrast(x, factor, tuple(range(x.ndim - 1)))


def adjust_contrast_v2(x: Array, factor: float) -> Array:
    return _scale_contrast(x, factor, (-3, -2))


def adjust_hue(x: Array, delta: float, axis: int) -> Array:
    def turn(red: Array, green: Array, blue: Array) -> list[Array]:
        hue, saturation, value = _hsv(red, green, blue)
        return _rgb((hue + delta) % 1, saturation, value)

    return _recolor(x, axis, turn)


def adjust_saturation(x: Array, factor: float, axis: int) -> Array:
    def saturate(red: Array, green: Array, blue: Array) -> list[Array]:
        hue, saturation, value = _hsv(red, green, blue)
        return _rgb(hue, (saturation * factor).clip(0, 1), value)

    return _recolor(x, axis, saturate)
