"""The gradients of the losses for predictions of quantities."""

from ...values.types import Array
from ..loss import defining, regression, terms
from ..loss.weighting import LossGradients, encode_loss, gradient_specs, weighted_gradients
from ..precision import wider_on_overflow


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


absolute_difference_grad_specs = gradient_specs(regression.absolute_difference_specs)
mean_squared_error_grad_specs = gradient_specs(regression.mean_squared_error_specs)
huber_loss_grad_specs = gradient_specs(regression.huber_loss_specs)
log_poisson_grad_specs = gradient_specs(regression.log_poisson_specs)
cosine_distance_grad_specs = gradient_specs(regression.cosine_distance_specs)
mean_pairwise_squared_error_grad_specs = gradient_specs(
    regression.mean_pairwise_squared_error_specs
)

absolute_difference_grad_encode = encode_loss
mean_squared_error_grad_encode = encode_loss
huber_loss_grad_encode = encode_loss
log_poisson_grad_encode = encode_loss
cosine_distance_grad_encode = encode_loss
mean_pairwise_squared_error_grad_encode = encode_loss

absolute_difference_grad_definition = defining.gradient_definition(defining.absolute_difference)
mean_squared_error_grad_definition = defining.gradient_definition(defining.squared_error)
huber_loss_grad_definition = defining.gradient_definition(defining.huber)
log_poisson_grad_definition = defining.gradient_definition(defining.log_poisson)
cosine_distance_grad_definition = defining.gradient_definition(defining.cosine_distance)
mean_pairwise_squared_error_grad_definition = defining.gradient_definition(
    defining.pairwise_squared_error
)
