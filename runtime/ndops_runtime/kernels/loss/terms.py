"""The unweighted terms of each loss, with their derivatives."""

import math

import numpy as np

from ...values.specs import one_axis
from ...values.types import Array
from ..nn.activations import positive_part, sigmoid
from ..nn.softmax import log_probabilities
from ..numerics.accurate_sums import accurate_sum
from ..numerics.axes import dot_along
from ..numerics.bit_selection import fast_where
from .weighting import Terms


def exp_of_log(log_probs: Array) -> Array:
    with np.errstate(under="ignore"):
        return np.asarray(np.exp(log_probs))


def _opposite_slopes(slope: Array) -> tuple[Array, Array]:
    """Return the slopes by both arguments, for a function of `predictions - labels`."""
    return slope, -slope


def absolute_difference(predictions: Array, labels: Array) -> Terms:
    errors = np.asarray(predictions - labels)
    return Terms(np.abs(errors), lambda: _opposite_slopes(np.sign(errors)))


def squared_error(predictions: Array, labels: Array) -> Terms:
    errors = np.asarray(predictions - labels)
    return Terms(errors * errors, lambda: _opposite_slopes(2 * errors))


def huber(predictions: Array, labels: Array, delta: float) -> Terms:
    errors = np.asarray(predictions - labels)
    slope = errors.clip(-delta, delta)
    return Terms(slope * (errors - slope / 2), lambda: _opposite_slopes(slope))


def pairwise_squared_error(predictions: Array, labels: Array) -> Terms:
    errors = np.asarray(predictions - labels)
    axes, count = tuple(range(1, errors.ndim)), math.prod(errors.shape[1:])
    # The sum over all pairs is `count` times the sum of the squared deviations from the mean.
    deviations = errors - accurate_sum(errors, axes, keepdims=True) / max(count, 1)
    scale = 4 / max(count - 1, 1)
    losses = scale * accurate_sum(deviations * deviations, axes, keepdims=True)
    return Terms(losses, lambda: _opposite_slopes(2 * scale * deviations))


def cosine_distance(predictions: Array, labels: Array, axis: int) -> Terms:
    dots = accurate_sum(predictions * labels, one_axis(axis, labels.ndim), keepdims=True)
    return Terms(1 - dots, lambda: (-labels, -predictions))


def log_poisson(log_predictions: Array, labels: Array, full: bool) -> Terms:
    rates = exp_of_log(log_predictions)
    losses = rates - labels * log_predictions
    if not full:
        return Terms(losses, lambda: (rates - labels, -log_predictions))
    is_counted = labels != 0
    counts = np.where(is_counted, labels, 1)
    logs = np.log(counts)
    stirling = counts * (logs - 1) + (logs + math.log(2 * math.pi)) / 2
    return Terms(
        losses + is_counted * stirling,
        lambda: (rates - labels, is_counted * (logs + 0.5 / counts) - log_predictions),
    )


def hinge(logits: Array, labels: Array) -> Terms:
    signs = 2 * labels - 1
    losses = positive_part(1 - signs * logits)
    return Terms(
        losses,
        lambda: (-signs * np.sign(losses), -2 * logits * np.sign(losses)),
        lambda: losses != 0,
    )


def log_loss(predictions: Array, labels: Array, epsilon: float) -> Terms:
    yes, no = predictions + epsilon, 1 - predictions + epsilon
    log_yes, log_no = np.log(yes), np.log(no)
    return Terms(
        -labels * log_yes - (1 - labels) * log_no,
        lambda: ((1 - labels) / no - labels / yes, log_no - log_yes),
    )


def sigmoid_cross_entropy(logits: Array, labels: Array, smoothing: float) -> Terms:
    targets = labels * (1 - smoothing) + smoothing / 2 if smoothing else labels
    # Both large parts cancel first, so that a tiny loss keeps its digits.
    losses = positive_part(logits) - logits * targets + np.log1p(exp_of_log(-np.abs(logits)))
    return Terms(losses, lambda: (sigmoid(logits) - targets, logits * (smoothing - 1)))


def softmax_cross_entropy(
    logits: Array, labels: Array, axis: int = -1, smoothing: float = 0.0
) -> Terms:
    axis = one_axis(axis, logits.ndim)
    if smoothing and labels.size:
        labels = labels * (1 - smoothing) + smoothing / labels.shape[axis]
    logs = log_probabilities(logits, axis)
    # A class that a logit of -inf rules out costs nothing, unless it has a label.
    losses = 0 - dot_along(labels, fast_where(labels != 0, logs, labels), (axis,), keepdims=True)
    return Terms(
        losses,
        lambda: (
            exp_of_log(logs) * accurate_sum(labels, axis, keepdims=True) - labels,
            logs * (smoothing - 1),
        ),
    )
