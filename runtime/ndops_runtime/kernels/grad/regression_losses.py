"""The gradients of the losses for predictions of quantities."""

from ...values.types import Array
from ..loss import terms
from ..loss.weighting import (
    LossGradients,
    weighted_gradients,
)
from ..numerics.precision import wider_on_overflow


@wider_on_overflow
def absolute_difference_grad(
    predictions: Array, labels: Array, weights: Array | None, reduction: str
) -> LossGradients:
    return weighted_gradients(terms.absolute_difference(predictions, labels), weights, reduction)


@wider_on_overflow
def mean_squared_error_grad(
    predictions: Array, labels: Array, weights: Array | None, reduction: str
) -> LossGradients:
    return weighted_gradients(terms.squared_error(predictions, labels), weights, reduction)


@wider_on_overflow
def huber_loss_grad(
    predictions: Array, labels: Array, weights: Array | None, reduction: str, delta: float
) -> LossGradients:
    return weighted_gradients(terms.huber(predictions, labels, delta), weights, reduction)


@wider_on_overflow
def log_poisson_grad(
    log_predictions: Array, labels: Array, weights: Array | None, reduction: str, full: bool
) -> LossGradients:
    return weighted_gradients(terms.log_poisson(log_predictions, labels, full), weights, reduction)


@wider_on_overflow
def cosine_distance_grad(
    predictions: Array, labels: Array, weights: Array | None, reduction: str, axis: int
) -> LossGradients:
    return weighted_gradients(terms.cosine_distance(predictions, labels, axis), weights, reduction)


@wider_on_overflow
def mean_pairwise_squared_error_grad(
    predictions: Array, labels: Array, weights: Array | None, reduction: str
) -> LossGradients:
    return weighted_gradients(terms.pairwise_squared_error(predictions, labels), weights, reduction)
