"""The gradients of the losses for predictions of classes."""

import numpy as np

from ...values.types import Array
from ..arguments.checks import check_indices
from ..loss import classification, terms
from ..loss.weighting import (
    LossGradients,
    weighted_gradients,
)
from ..nn.softmax import softmax
from ..numerics.precision import in_float32


@in_float32
def hinge_loss_grad(
    logits: Array, labels: Array, weights: Array | None, reduction: str
) -> LossGradients:
    return weighted_gradients(terms.hinge(logits, labels), weights, reduction)


@in_float32
def log_loss_grad(
    predictions: Array, labels: Array, weights: Array | None, reduction: str, epsilon: float
) -> LossGradients:
    return weighted_gradients(terms.log_loss(predictions, labels, epsilon), weights, reduction)


@in_float32
def sigmoid_cross_entropy_grad(
    logits: Array, labels: Array, weights: Array | None, reduction: str, label_smoothing: float
) -> LossGradients:
    return weighted_gradients(
        terms.sigmoid_cross_entropy(logits, labels, label_smoothing), weights, reduction
    )


@in_float32
def softmax_cross_entropy_grad(
    logits: Array, labels: Array, weights: Array | None, reduction: str, label_smoothing: float
) -> LossGradients:
    rows = terms.softmax_cross_entropy(logits, labels, smoothing=label_smoothing)
    by_logit, by_weight, by_label = weighted_gradients(
        rows, classification.row_weights(weights, logits), reduction
    )
    return by_logit, by_weight.reshape(() if weights is None else weights.shape), by_label


@in_float32
def softmax_cross_entropy_with_logits_grad(
    logits: Array, labels: Array, axis: int
) -> tuple[Array, Array]:
    return terms.softmax_cross_entropy(logits, labels, axis).slopes()


@in_float32
def sparse_softmax_cross_entropy_grad(labels: Array, logits: Array) -> Array:
    check_indices(labels, logits.shape[-1], "labels")
    result = softmax(logits, -1)
    result.reshape(labels.size, logits.shape[-1])[np.arange(labels.size), labels.ravel()] -= 1
    return result
