"""Gradients of dropout."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...signature.slots import Slots
from ...values.types import Array, Generator
from ..nn.dropout import alpha_correction, alpha_dropout_encode, dropout, keep_mask
from ..numerics.precision import in_float32


def dropout_bp(
    x: Array,
    grad_output: Array,
    keep_probability: float,
    noise_shape: Sequence[int] | None,
    seed: Generator,
) -> Array:
    return dropout(grad_output, keep_probability, noise_shape, seed)


@in_float32
def alpha_dropout_bp(
    x: Array,
    grad_output: Array,
    keep_probability: float,
    noise_shape: Sequence[int] | None,
    scale: float | None,
    shift: float | None,
    dropped_value: float,
    seed: Generator,
) -> Array:
    scale, _ = alpha_correction(keep_probability, scale, shift, dropped_value)
    return np.where(keep_mask(x, keep_probability, noise_shape, seed), scale * grad_output, 0)


def alpha_dropout_bp_encode(
    x: Any,
    grad_output: Any,
    keep_probability: float,
    noise_shape: Any,
    scale: float | None,
    shift: float | None,
    dropped_value: float,
    seed: int | None,
) -> Slots:
    return Slots(
        [x, grad_output] if noise_shape is None else [x, grad_output, noise_shape],
        [] if seed is None else [seed],
        alpha_dropout_encode(x, keep_probability, scale, shift, dropped_value).t_args,
    )
