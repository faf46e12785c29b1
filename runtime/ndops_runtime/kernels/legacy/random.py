"""ND4J's older random ops."""

from __future__ import annotations

import numpy as np

from ...values.specs import TensorSpec, broadcast_shapes
from ...values.types import Array, DType, Generator
from ..arguments.checks import check_unused
from ..arguments.sizes import shape_from
from ..nn.dropout import dropout
from ..random.distributions import (
    bernoulli,
    binomial,
    check_probability,
    normal,
)


def _per_element(
    shape: tuple[int, ...], tensor: Array | None, number: float
) -> tuple[tuple[int, ...], Array | float]:
    """The shape of the draw, and the parameter to draw with."""
    if tensor is None:
        return shape, number
    return np.broadcast_shapes(tuple(shape), tensor.shape), tensor.astype(float)


def per_element_specs(
    shape: tuple[int, ...],
    dtype: DType,
    means: TensorSpec | None = None,
    probabilities: TensorSpec | None = None,
) -> TensorSpec:
    shapes = [tensor.shape for tensor in (means, probabilities) if tensor is not None]
    return TensorSpec(broadcast_shapes(shape_from(shape), *shapes), dtype)


def distribution_gaussian(
    shape: tuple[int, ...],
    means: Array | None,
    mean: float,
    std: float,
    dtype: DType,
    seed: Generator,
) -> Array:
    check_unused(distribution_gaussian_from_nd4j(means), "beside means", mean=mean)
    return normal(*_per_element(shape, means, mean), std, dtype, seed)


def distribution_gaussian_from_nd4j(means: object = None) -> dict[str, float]:
    return {} if means is None else {"mean": 0.0}


def distribution_bernoulli_from_nd4j(probabilities: object = None) -> dict[str, float]:
    return {} if probabilities is None else {"p": 0.5}


def distribution_bernoulli(
    shape: tuple[int, ...], probabilities: Array | None, p: float, dtype: DType, seed: Generator
) -> Array:
    check_unused(distribution_bernoulli_from_nd4j(probabilities), "beside probabilities", p=p)
    return bernoulli(*_per_element(shape, probabilities, p), dtype, seed)


def distribution_binomial_ex(
    shape: tuple[int, ...],
    trials: int,
    probabilities: Array | None,
    p: float,
    dtype: DType,
    seed: Generator,
) -> Array:
    check_unused(distribution_bernoulli_from_nd4j(probabilities), "beside probabilities", p=p)
    whole, chances = _per_element(shape, probabilities, p)
    return binomial(whole, trials, chances, dtype, seed)


def dropout_inverted(x: Array, keep_probability: float, seed: Generator) -> Array:
    return dropout(x, keep_probability, None, seed)


def probabilistic_merge(x: Array, y: Array, p: float, seed: Generator) -> Array:
    check_probability(p)
    return np.where(seed.random(np.broadcast_shapes(x.shape, y.shape)) < p, y, x)


def linspace_random(count: int, start: float, stop: float, step: float, dtype: DType) -> Array:
    values = start + step * np.arange(count) if step else np.linspace(start, stop, count)
    return values.astype(dtype)
