"""Dropout. A mask depends only on the seed and the shape, so that a gradient can repeat it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...signature.slots import Slots
from ...values.types import Array, Generator
from ..numerics.precision import in_float32


def keep_mask(
    x: Array, keep_probability: float, noise_shape: Sequence[int] | None, seed: Generator
) -> Array:
    shape = x.shape if noise_shape is None else noise_shape
    return np.asarray(seed.random(shape, np.float32) < keep_probability)


@in_float32
def dropout(
    x: Array, keep_probability: float, noise_shape: Sequence[int] | None, seed: Generator
) -> Array:
    return np.where(keep_mask(x, keep_probability, noise_shape, seed), x / keep_probability, 0)


def alpha_correction(
    keep_probability: float, scale: float | None, shift: float | None, dropped_value: float
) -> tuple[float, float]:
    """Fill in the scale and the shift that keep an input's mean at 0 and its variance at 1."""
    mean = (1 - keep_probability) * dropped_value
    if scale is None:
        scale = float((keep_probability * (1 + mean * dropped_value)) ** -0.5)
    return scale, -scale * mean if shift is None else shift


@in_float32
def alpha_dropout(
    x: Array,
    keep_probability: float,
    scale: float | None,
    shift: float | None,
    dropped_value: float,
    seed: Generator,
) -> Array:
    scale, shift = alpha_correction(keep_probability, scale, shift, dropped_value)
    return scale * np.where(keep_mask(x, keep_probability, None, seed), x, dropped_value) + shift


def alpha_dropout_encode(
    x: Any, keep_probability: float, scale: float | None, shift: float | None, dropped_value: float
) -> Slots:
    """ND4J has no defaults for the scale and shift."""
    affine = alpha_correction(keep_probability, scale, shift, dropped_value)
    return Slots([x], t_args=[keep_probability, *affine, dropped_value])
