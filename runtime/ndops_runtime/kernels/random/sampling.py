"""Random picks from a tensor."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...signature.slots import Slots
from ...values import convert
from ...values.types import Array, DType, Generator


def _draw_columns(weights: Array, count: int, seed: Generator) -> Array:
    """`count` column indices for each row of weights."""
    sums = np.cumsum(weights, 1)
    if not (np.all(weights >= 0) and np.all(np.isfinite(sums)) and np.all(weights.any(1))):
        raise ValueError("probabilities must be finite, not negative, and not all zero")
    targets = seed.random((len(weights), count))
    picks = np.empty(targets.shape, np.int64)
    for row, bounds in enumerate(sums):
        picks[row] = np.searchsorted(bounds / bounds[-1], targets[row], "right")
    return picks


def multinomial(logits: Array, count: int, batch_axis: int, dtype: DType, seed: Generator) -> Array:
    rows = np.moveaxis(logits, batch_axis, 0).astype(float)
    with np.errstate(under="ignore", invalid="ignore"):
        weights = np.exp(rows - rows.max(1, keepdims=True, initial=-np.inf))
    return convert.checked_cast(
        np.moveaxis(_draw_columns(weights, count, seed), 0, batch_axis), dtype
    )


def multinomial_decode(slots: Slots) -> dict[str, Any]:
    """ND4J's batch axis is the last by default, and a negative dtype code stands for none."""
    code = slots.get("i_args", 1)
    return {
        "logits": slots.get("inputs", 0),
        "count": slots.get("inputs", 1),
        "batch_axis": slots.i_args[0] if slots.i_args else -1,
        "dtype": None if code is None or code < 0 else code,
    }


def choice(x: Array, probabilities: Array, shape: tuple[int, ...], seed: Generator) -> Array:
    picks = _draw_columns(probabilities.astype(float).reshape(1, -1), int(np.prod(shape)), seed)
    return x.ravel()[picks].reshape(shape)


def shuffle(x: Array, seed: Generator) -> Array:
    return x[seed.permutation(len(x))] if x.ndim else x.copy()


def crop(x: Array, shape: tuple[int, ...], seed: Generator) -> Array:
    starts = [seed.integers(size - part + 1) for size, part in zip(x.shape, shape, strict=True)]
    return np.array(x[tuple(slice(at, at + part) for at, part in zip(starts, shape, strict=True))])
