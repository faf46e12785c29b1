"""Conversions between color spaces, and adjustments of contrast, hue and saturation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ...values.dtypes import is_float
from ...values.specs import TensorSpec, one_axis, same_size, spec_of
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
    if x.shape is None:
        return TensorSpec(None, x.dtype)
    axis = one_axis(axis, len(x.shape))
    same_size(x.shape[axis], 3, "the numbers of channels and of primaries")
    return TensorSpec((*x.shape[:axis], 1, *x.shape[axis + 1 :]), x.dtype)


def contrast_specs(x: TensorSpec) -> TensorSpec:
    if x.shape is not None and len(x.shape) < 3 and x.size != 0:
        raise ValueError(f"x must have at least 3 axes, not shape {x.shape}")
    return TensorSpec(x.shape, x.dtype)


def adjustment_specs(x: TensorSpec, axis: int) -> TensorSpec:
    return conversion_specs(contrast_specs(x), axis)


def _channels(x: Array, axis: int) -> list[Array]:
    """The three channels, each with size 1 along `axis`."""
    conversion_specs(spec_of(x), axis)
    return np.split(x, 3, axis)


def _ratio(top: Array, bottom: Array) -> Array:
    return np.asarray(np.divide(top, bottom, out=np.zeros_like(top), where=bottom != 0))


def _hsv(x: Array, axis: int) -> list[Array]:
    red, green, blue = _channels(x, axis)
    value = np.maximum(np.maximum(red, green), blue)
    chroma = value - np.minimum(np.minimum(red, green), blue)
    sector = np.select(
        [red == value, green == value],
        [_ratio(green - blue, chroma), _ratio(blue - red, chroma) + 2],
        _ratio(red - green, chroma) + 4,
    )
    return [sector / 6 + (sector < 0), _ratio(chroma, value), value]


def _rgb(hue: Array, saturation: Array, value: Array, axis: int) -> Array:
    sector = hue * 6
    # How much of the chroma each primary lacks. As in ND4J, any stray hue extends the last sector.
    lacks = [
        np.clip(2 - abs(sector - 3), 0, 1),
        np.clip(abs(sector - 2) - 1, 0, 1),
        np.where((sector >= 0) & (sector < 5), np.clip(3 - sector, 0, 1), sector - 5),
    ]
    return np.asarray(value - value * saturation * np.concatenate(lacks, axis))


@in_float32
def _mix_channels(x: Array, weights: _Weights, axis: int) -> Array:
    first, second, third = _channels(x, axis)
    return np.concatenate([a * first + b * second + c * third for a, b, c in weights], axis)


def _convert(x: Array, weights: _Weights, axis: int) -> Array:
    return _mix_channels(x, weights, axis) if x.size else x.copy()


@in_float32
def rgb_to_hsv(x: Array, axis: int) -> Array:
    return np.concatenate(_hsv(x, axis), axis) if x.size else x.copy()


@in_float32
def hsv_to_rgb(x: Array, axis: int) -> Array:
    if not x.size:
        return x.copy()
    hue, saturation, value = _channels(x, axis)
    return _rgb(hue, saturation, value, axis)


def rgb_to_yiq(x: Array, axis: int) -> Array:
    return _convert(x, _TO_YIQ, axis)


def yiq_to_rgb(x: Array, axis: int) -> Array:
    return _convert(x, _FROM_YIQ, axis)


def rgb_to_yuv(x: Array, axis: int) -> Array:
    return _convert(x, _TO_YUV, axis)


def yuv_to_rgb(x: Array, axis: int) -> Array:
    return _convert(x, _FROM_YUV, axis)


def rgb_to_grayscale(x: Array, axis: int) -> Array:
    grayscale_specs(spec_of(x), axis)
    if is_float(x.dtype):
        return _mix_channels(x, _TO_GRAY, axis)
    # These weights add up to 1, so that a gray keeps its level at any bit depth.
    return np.asarray(np.rint(_mix_channels(x.astype(np.float64), (_LUMA,), axis)), x.dtype)


@in_float32
def _scale_contrast(x: Array, factor: float, axes: tuple[int, ...]) -> Array:
    contrast_specs(spec_of(x))
    if not x.size:
        return x.copy()
    mean = x.mean(axes, np.float64, keepdims=True).astype(x.dtype)
    return np.asarray((x - mean) * factor + mean)


def adjust_contrast(x: Array, factor: float) -> Array:
    return _scale_contrast(x, factor, tuple(range(x.ndim - 1)))


def adjust_contrast_v2(x: Array, factor: float) -> Array:
    return _scale_contrast(x, factor, (-3, -2))


@in_float32
def adjust_hue(x: Array, delta: float, axis: int) -> Array:
    adjustment_specs(spec_of(x), axis)
    if not x.size:
        return x.copy()
    hue, saturation, value = _hsv(x, axis)
    return _rgb((hue + delta) % 1, saturation, value, axis)


@in_float32
def adjust_saturation(x: Array, factor: float, axis: int) -> Array:
    adjustment_specs(spec_of(x), axis)
    if not x.size:
        return x.copy()
    hue, saturation, value = _hsv(x, axis)
    return _rgb(hue, np.clip(saturation * factor, 0, 1), value, axis)
