"""Limits on elements and on norms."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...values.dtypes import is_float
from ...values.specs import TensorSpec
from ...values.types import Array, Scalar
from ..arguments.whole_numbers import check_whole, round_options
from ..numerics.axes import count_along
from ..numerics.blocks import MANY, broadcast_blocks
from ..numerics.precision import in_float32
from ..numerics.short_axes import trailing_sums
from .norms import reduce_norm2


def clip_by_value(x: Array, low: Scalar, high: Scalar, out: Array | None = None) -> Array:
    least = low.item() if isinstance(low, np.generic) else low
    most = high.item() if isinstance(high, np.generic) else high
    if not is_float(x.dtype):
        limits = np.iinfo(x.dtype)
        least, most = max(least, limits.min), min(most, limits.max)
        check_whole(x.dtype, low=least, high=most)
        least, most = int(least), int(most)
    if not least <= most:
        raise ValueError(f"no {x.dtype} lies from low {low} to high {high}")
    with np.errstate(over="ignore"):  # a bound beyond the dtype's range is no bound
        floor, ceiling = np.asarray(least, x.dtype), np.asarray(most, x.dtype)
    return np.asarray(x.clip(floor, ceiling, out=out), x.dtype)


def clip_by_value_nd4j_dtypes(x: Any, low: Any, high: Any) -> dict[str, Any]:
    return round_options(x, "ceil", low=low) | round_options(x, "floor", high=high)


def norms_along(x: Array, axis: tuple[int, ...] | None) -> Array:
    """Compute the norms in float64, since exploding gradients may overflow when squared."""
    if (squares := trailing_sums(axis, True, x, x)) is not None:
        return np.asarray(np.sqrt(squares, dtype=np.float64))
    return reduce_norm2(x.astype(np.float64, copy=False), axis, keepdims=True)


def shrink_factors(norms: Array, limit: float) -> Array:
    """The factor that brings each norm down to `limit`, or 1."""
    if limit < 0:
        raise ValueError("clip_norm must not be negative")
    return np.divide(limit, norms, out=np.ones_like(norms), where=norms > limit)


def _scale(x: Array, factors: Array) -> Array:
    if x.size >= MANY and factors.min() >= np.finfo(x.dtype).smallest_normal:
        return broadcast_blocks(np.multiply, x, factors.astype(x.dtype))
    return np.asarray(x * factors, x.dtype)


@in_float32
def clip_by_norm(x: Array, clip_norm: float, axis: tuple[int, ...] | None) -> Array:
    return _scale(x, shrink_factors(norms_along(x, axis), clip_norm))


def clip_by_avg_norm(x: Array, clip_norm: float, axis: tuple[int, ...] | None) -> Array:
    return clip_by_norm(x, clip_norm * count_along(x, axis), axis)


@in_float32
def clip_by_global_norm(xs: list[Array], clip_norm: float) -> list[Array]:
    norm = np.asarray(math.hypot(*(norms_along(x, None).item() for x in xs)))
    factor = shrink_factors(norm, clip_norm)
    return [*(_scale(x, factor) for x in xs), norm.astype(xs[0].dtype)]


def clip_by_global_norm_specs(xs: list[TensorSpec]) -> list[TensorSpec]:
    return [*xs, TensorSpec((), xs[0].dtype)]
