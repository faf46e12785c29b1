"""Batch normalisation."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from ...signature.slots import Slots
from ...values.dtypes import FLOAT32
from ...values.specs import TensorSpec, same_shape, sorted_axes
from ...values.types import Array
from ..numerics.blocks import broadcast_blocks
from ..numerics.precision import in_float32, wider_on_overflow
from .channels import by_channel, channel_sums

DataFormat: TypeAlias = Literal["NHWC", "NCHW"]
_LEAST_EPSILON = 1.001e-5


def check_statistics(
    x: Array | TensorSpec, axis: tuple[int, ...] | None, **statistics: Array | TensorSpec | None
) -> None:
    if x.shape is None:
        return
    axes = sorted_axes(axis or (-1,), len(x.shape))
    spread = tuple(size if at in axes else 1 for at, size in enumerate(x.shape))
    expected = spread if len(axis or ()) > 1 else (x.shape[axes[0]],)
    for name, statistic in statistics.items():
        if statistic is not None:
            same_shape(statistic.shape, expected, name)


def spread_shape(x: Array, axis: tuple[int, ...] | None) -> list[int]:
    """The shape in which a statistic broadcasts against `x`."""
    axes = sorted_axes(axis or (-1,), x.ndim)
    return [size if at in axes else 1 for at, size in enumerate(x.shape)]


@in_float32
def batch_norm(
    x: Array,
    mean: Array,
    variance: Array,
    gamma: Array | None,
    beta: Array | None,
    axis: tuple[int, ...] | None,
    epsilon: float,
) -> Array:
    check_statistics(x, axis, mean=mean, variance=variance, gamma=gamma, beta=beta)
    shape = spread_shape(x, axis)
    factors = (1 if gamma is None else gamma) / np.sqrt(variance + epsilon)
    shifts = () if beta is None else (beta.reshape(shape),)
    return broadcast_blocks(_rescale, x, mean.reshape(shape), factors.reshape(shape), *shifts)


def _rescale(
    x: Array, mean: Array, factors: Array, beta: Array | None = None, out: Array | None = None
) -> Array:
    result: Array = np.subtract(x, mean, out=out)
    result *= factors
    if beta is not None:
        result += beta
    return result


def batch_norm_specs(
    x: TensorSpec,
    mean: TensorSpec,
    variance: TensorSpec,
    gamma: TensorSpec | None,
    beta: TensorSpec | None,
    axis: tuple[int, ...] | None,
) -> TensorSpec:
    check_statistics(x, axis, mean=mean, variance=variance, gamma=gamma, beta=beta)
    return TensorSpec(x.shape, x.dtype)


@wider_on_overflow
def _by_own_statistics(
    images: Array, scale: Array, channels_first: bool, epsilon: float
) -> tuple[Array, Array, Array]:
    """Normalize and scale a batch. Also return its mean and its unbiased variance."""
    count = max(images.size // max(len(scale), 1), 1)
    mean = channel_sums(images, channels_first) / count
    result = images - by_channel(mean, images, channels_first)
    squares = channel_sums(np.square(result), channels_first)
    result *= by_channel(scale / np.sqrt(squares / count + epsilon), images, channels_first)
    return result, mean, squares / max(count - 1, 1)


def fused_batch_norm(
    x: Array,
    scale: Array,
    offset: Array,
    mean: Array | None,
    variance: Array | None,
    data_format: DataFormat,
    training: bool | None,
    epsilon: float,
) -> tuple[Array, Array, Array]:
    first = data_format == "NCHW"
    wide = np.promote_types(*(np.promote_types(array.dtype, FLOAT32) for array in (x, scale)))
    images = x.astype(wide, copy=False)
    batch_mean, batch_variance = np.zeros((2, len(scale)), scale.dtype)
    gain = scale.astype(wide)
    if mean is None or variance is None:
        result, batch_mean[...], batch_variance[...] = _by_own_statistics(
            images, gain, first, epsilon
        )
    else:
        result = images - by_channel(mean.astype(wide), x, first)
        result *= by_channel(gain / np.sqrt(variance.astype(wide) + epsilon), x, first)
    result += by_channel(offset.astype(wide), x, first)
    return result.astype(x.dtype, copy=False), batch_mean, batch_variance


def fused_batch_norm_from_nd4j(training: bool = True, epsilon: float = 0.001) -> dict[str, Any]:
    """ND4J ignores the given statistics in training, and has a lower limit for epsilon."""
    unused = {"mean": None, "variance": None} if training else {}
    return {"training": training, "epsilon": max(epsilon, _LEAST_EPSILON), **unused}


def fused_batch_norm_encode(
    x: Any, scale: Any, offset: Any, mean: Any, variance: Any, data_format: int, epsilon: float
) -> Slots:
    statistics = [] if mean is None else [mean, variance]
    return Slots([x, scale, offset, *statistics], [data_format, mean is None], [epsilon])
