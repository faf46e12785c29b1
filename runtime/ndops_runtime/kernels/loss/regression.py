"""Losses for predictions of quantities."""

import numpy as np

from ...values.specs import TensorSpec, one_axis, reduced_shape
from ...values.types import Array
from ..numerics.accurate_sums import accurate_sum
from ..numerics.precision import wider_on_overflow
from . import terms
from .weighting import elementwise_specs as elementwise_specs
from .weighting import (
    loss_spec,
    paired_shape,
    reduced_loss,
)


@wider_on_overflow
def absolute_difference(
    predictions: Array, labels: Array, weights: Array | None, reduction: str
) -> Array:
    return reduced_loss(terms.absolute_difference(predictions, labels), weights, reduction)


@wider_on_overflow
def mean_squared_error(
    predictions: Array, labels: Array, weights: Array | None, reduction: str
) -> Array:
    return reduced_loss(terms.squared_error(predictions, labels), weights, reduction)


@wider_on_overflow
def huber_loss(
    predictions: Array, labels: Array, weights: Array | None, reduction: str, delta: float
) -> Array:
    return reduced_loss(terms.huber(predictions, labels, delta), weights, reduction)


@wider_on_overflow
def log_poisson(
    log_predictions: Array, labels: Array, weights: Array | None, reduction: str, full: bool
) -> Array:
    return reduced_loss(terms.log_poisson(log_predictions, labels, full), weights, reduction)


@wider_on_overflow
def cosine_distance(
    predictions: Array, labels: Array, weights: Array | None, reduction: str, axis: int
) -> Array:
    return reduced_loss(terms.cosine_distance(predictions, labels, axis), weights, reduction)


@wider_on_overflow
def mean_pairwise_squared_error(
    predictions: Array, labels: Array, weights: Array | None, reduction: str
) -> Array:
    return reduced_loss(terms.pairwise_squared_error(predictions, labels), weights, reduction)


@wider_on_overflow
def l2_loss(x: Array) -> Array:
    return np.asarray(accurate_sum(np.square(x)) / 2)


def cosine_distance_specs(
    predictions: TensorSpec,
    labels: TensorSpec,
    weights: TensorSpec | None,
    reduction: str,
    axis: int,
) -> TensorSpec:
    shape = paired_shape(predictions, labels)
    losses = None if shape is None else reduced_shape(shape, one_axis(axis, len(shape)), True)
    return loss_spec(losses, labels, weights, reduction)


def mean_pairwise_squared_error_specs(
    predictions: TensorSpec, labels: TensorSpec, weights: TensorSpec | None, reduction: str
) -> TensorSpec:
    shape = paired_shape(predictions, labels)
    losses = shape and (shape[0], *[1] * (len(shape) - 1))
    return loss_spec(losses, labels, weights, reduction)
