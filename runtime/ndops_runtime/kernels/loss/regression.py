"""Losses for predictions of quantities."""

import numpy as np

from ...values.specs import TensorSpec, one_axis, reduced_shape
from ...values.types import Array
from ..precision import wider_on_overflow
from ..summing import summed
from . import defining, terms
from .weighting import (
    elementwise_specs,
    encode_loss,
    gradient_rule,
    loss_spec,
    paired_shape,
    weighted_loss,
)


@wider_on_overflow
def absolute_difference(
    predictions: Array, labels: Array, weights: Array | None, reduction: str
) -> Array:
    return weighted_loss(terms.absolute_difference(predictions, labels), weights, reduction)


@wider_on_overflow
def mean_squared_error(
    predictions: Array, labels: Array, weights: Array | None, reduction: str
) -> Array:
    return weighted_loss(terms.squared_error(predictions, labels), weights, reduction)


@wider_on_overflow
def huber_loss(
    predictions: Array, labels: Array, weights: Array | None, reduction: str, delta: float
) -> Array:
    return weighted_loss(terms.huber(predictions, labels, delta), weights, reduction)


@wider_on_overflow
def log_poisson(
    log_predictions: Array, labels: Array, weights: Array | None, reduction: str, full: bool
) -> Array:
    return weighted_loss(terms.log_poisson(log_predictions, labels, full), weights, reduction)


@wider_on_overflow
def cosine_distance(
    predictions: Array, labels: Array, weights: Array | None, reduction: str, axis: int
) -> Array:
    return weighted_loss(terms.cosine_distance(predictions, labels, axis), weights, reduction)


@wider_on_overflow
def mean_pairwise_squared_error(
    predictions: Array, labels: Array, weights: Array | None, reduction: str
) -> Array:
    return weighted_loss(terms.pairwise_squared_error(predictions, labels), weights, reduction)


@wider_on_overflow
def l2_loss(x: Array) -> Array:
    return np.asarray(summed(np.square(x)) / 2)


def l2_loss_specs(x: TensorSpec) -> TensorSpec:
    return TensorSpec((), x.dtype)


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


absolute_difference_specs = elementwise_specs
mean_squared_error_specs = elementwise_specs
huber_loss_specs = elementwise_specs
log_poisson_specs = elementwise_specs

absolute_difference_encode = encode_loss
mean_squared_error_encode = encode_loss
huber_loss_encode = encode_loss
log_poisson_encode = encode_loss
cosine_distance_encode = encode_loss
mean_pairwise_squared_error_encode = encode_loss

absolute_difference_gradient = gradient_rule("absolute_difference")
mean_squared_error_gradient = gradient_rule("mean_squared_error")
huber_loss_gradient = gradient_rule("huber_loss")
log_poisson_gradient = gradient_rule("log_poisson")
cosine_distance_gradient = gradient_rule("cosine_distance")
mean_pairwise_squared_error_gradient = gradient_rule("mean_pairwise_squared_error")

absolute_difference_definition = defining.loss_definition(defining.absolute_difference)
mean_squared_error_definition = defining.loss_definition(defining.squared_error)
huber_loss_definition = defining.loss_definition(defining.huber)
log_poisson_definition = defining.loss_definition(defining.log_poisson)
cosine_distance_definition = defining.loss_definition(defining.cosine_distance)
mean_pairwise_squared_error_definition = defining.loss_definition(defining.pairwise_squared_error)
