"""Draws from the common distributions."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...values import convert
from ...values.dtypes import FLOAT32, is_float, name_of
from ...values.types import Array, DType, Generator, Scalar
from ..arguments.whole_numbers import check_whole, round_options

_TRUNCATION = 2


def _to_float_dtype(values: Array, dtype: DType) -> Array:
    if not is_float(dtype):
        raise ValueError(f"dtype must be a float type, not {name_of(dtype)}")
    with np.errstate(under="ignore"):
        return np.asarray(values).astype(dtype, copy=False)


def check_probability(p: Array | float) -> None:
    if not np.all((p >= 0) & (p <= 1)):
        raise ValueError("a probability must be from 0 to 1")


def uniform(
    shape: tuple[int, ...], low: Scalar, high: Scalar, dtype: DType, seed: Generator
) -> Array:
    least, bound = np.asarray(low).item(), np.asarray(high).item()
    if not least <= bound:
        raise ValueError(f"low must not be above high, as {least} is above {bound}")
    if dtype.kind in "iu":
        check_whole(dtype, low=least, high=bound)
        return np.asarray(seed.integers(int(least), int(bound), shape, dtype))
    values = _to_float_dtype(seed.uniform(least, bound, shape), dtype)
    # Rounding to a narrow type can reach the bound.
    return np.where(values < np.asarray(bound, dtype), values, np.asarray(least, dtype))


def uniform_nd4j_dtypes(dtype: Any, low: Any, high: Any) -> dict[str, Any]:
    return round_options(dtype, low=low, high=high)


def _standard_normal(shape: tuple[int, ...], dtype: DType, seed: Generator) -> Array:
    return (
        seed.standard_normal(shape, np.float32) if dtype == FLOAT32 else seed.standard_normal(shape)
    )


def normal(
    shape: tuple[int, ...], mean: Array | float, std: float, dtype: DType, seed: Generator
) -> Array:
    return _to_float_dtype(mean + std * _standard_normal(shape, dtype, seed), dtype)


def truncated_normal(
    shape: tuple[int, ...], mean: float, std: float, dtype: DType, seed: Generator
) -> Array:
    values = _standard_normal(shape, dtype, seed).ravel()
    tails = np.flatnonzero(np.abs(values) > _TRUNCATION)
    while tails.size:
        values[tails] = seed.standard_normal(tails.size)
        tails = tails[np.abs(values[tails]) > _TRUNCATION]
    return _to_float_dtype(mean + std * values.reshape(shape), dtype)


def lognormal(
    shape: tuple[int, ...], mean: float, std: float, dtype: DType, seed: Generator
) -> Array:
    return _to_float_dtype(np.exp(mean + std * _standard_normal(shape, dtype, seed)), dtype)


def exponential(shape: tuple[int, ...], rate: float, dtype: DType, seed: Generator) -> Array:
    return _to_float_dtype(seed.exponential(1 / rate, shape), dtype)


def gamma(
    shape: tuple[int, ...], alpha: Array, beta: Array | None, dtype: DType | None, seed: Generator
) -> Array:
    shapes, rates = np.broadcast_arrays(
        alpha.astype(float), np.asarray(1 if beta is None else beta, float)
    )
    if not np.all((shapes > 0) & (rates > 0)):
        raise ValueError("alpha and beta must be positive")
    values = seed.standard_gamma(shapes, (*shape, *shapes.shape)) / rates
    return _to_float_dtype(values, alpha.dtype if dtype is None else dtype)


def bernoulli(shape: tuple[int, ...], p: Array | float, dtype: DType, seed: Generator) -> Array:
    check_probability(p)
    return np.asarray(seed.random(shape) < p).astype(dtype)


def binomial(
    shape: tuple[int, ...], trials: int, p: Array | float, dtype: DType, seed: Generator
) -> Array:
    check_probability(p)
    return convert.checked_cast(seed.binomial(trials, p, shape), dtype)


def poisson(shape: tuple[int, ...], rate: Array, dtype: DType | None, seed: Generator) -> Array:
    if not np.all(rate >= 0):
        raise ValueError("rate must not be negative")
    counts = seed.poisson(rate.astype(float), (*shape, *rate.shape))
    return convert.checked_cast(counts, rate.dtype if dtype is None else dtype)
