"""The weighted losses and their `_grad` ops as plain ops. `terms` has the same in NumPy."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ...core.stock import stock
from ...signature.kernel_module import call_by_name
from ..nn.channels import known_rank
from .weighting import aligned_weights, stopping_product

if TYPE_CHECKING:
    from ...core.variable import Variable

    Align: TypeAlias = Callable[[Variable, Variable], Variable]


class Terms(NamedTuple):
    """Unweighted losses, in the rank of the predictions."""

    losses: Variable
    slopes: Callable[[], tuple[Variable, Variable]]
    """Gives the derivatives of the losses by the predictions and by the labels."""


def _opposed(slope: Variable) -> tuple[Variable, Variable]:
    return slope, -slope


def absolute_difference(predictions: Variable, labels: Variable) -> Terms:
    errors = predictions - labels
    return Terms(abs(errors), lambda: _opposed(stock.math.sign(errors)))


def squared_error(predictions: Variable, labels: Variable) -> Terms:
    errors = predictions - labels
    return Terms(errors * errors, lambda: _opposed(2 * errors))


def huber(predictions: Variable, labels: Variable, delta: float) -> Terms:
    errors = predictions - labels
    slope = stock.math.minimum(stock.math.maximum(errors, -delta), delta)
    return Terms(slope * (errors - slope / 2), lambda: _opposed(slope))


def pairwise_squared_error(predictions: Variable, labels: Variable) -> Terms:
    errors = (predictions - labels)[..., None]  # so that there is always an axis to sum over
    axes, total = range(1, known_rank(errors, "predictions")), stock.math.reduce_sum
    count = total(stock.base.ones_like(errors), axes, keepdims=True)
    deviations = errors - total(errors, axes, keepdims=True) / stock.math.maximum(count, 1)
    scale = 4 / stock.math.maximum(count - 1, 1)
    losses = scale * total(deviations * deviations, axes, keepdims=True)
    return Terms(losses[..., 0], lambda: _opposed((2 * scale * deviations)[..., 0]))


def cosine_distance(predictions: Variable, labels: Variable, axis: int) -> Terms:
    dots = stock.math.reduce_sum(predictions * labels, axis, keepdims=True)
    return Terms(1 - dots, lambda: (-labels, -predictions))


def log_poisson(log_predictions: Variable, labels: Variable, full: bool) -> Terms:
    select, rates = stock.base.select, stock.math.exp(log_predictions)
    losses = rates - labels * log_predictions
    if not full:
        return Terms(losses, lambda: (rates - labels, -log_predictions))
    is_counted = stock.math.not_equals(labels, 0)
    counts = select(is_counted, labels, 1)
    logs = stock.math.log(counts)
    stirling = counts * (logs - 1) + (logs + math.log(2 * math.pi)) / 2
    return Terms(
        losses + select(is_counted, stirling, 0),
        lambda: (rates - labels, select(is_counted, logs + 0.5 / counts, 0) - log_predictions),
    )


def hinge(logits: Variable, labels: Variable) -> Terms:
    signs = 2 * labels - 1
    losses = stock.nn.relu(1 - signs * logits)
    is_active = stock.math.sign(losses)
    return Terms(losses, lambda: (-signs * is_active, -2 * logits * is_active))


def log_loss(predictions: Variable, labels: Variable, epsilon: float) -> Terms:
    yes, no = predictions + epsilon, 1 - predictions + epsilon
    log_yes, log_no = stock.math.log(yes), stock.math.log(no)
    return Terms(
        -labels * log_yes - (1 - labels) * log_no,
        lambda: ((1 - labels) / no - labels / yes, log_no - log_yes),
    )


def sigmoid_cross_entropy(logits: Variable, labels: Variable, label_smoothing: float) -> Terms:
    nn, targets = stock.nn, labels * (1 - label_smoothing) + label_smoothing / 2
    return Terms(
        targets * nn.softplus(-logits) + (1 - targets) * nn.softplus(logits),
        lambda: (nn.sigmoid(logits) - targets, logits * (label_smoothing - 1)),
    )


def softmax_cross_entropy(
    logits: Variable, labels: Variable, axis: int = -1, label_smoothing: float = 0.0
) -> Terms:
    total = stock.math.reduce_sum
    if label_smoothing:
        classes = stock.base.size_at(labels, axis)
        share = label_smoothing / stock.base.cast(classes, labels.dtype)
        labels = labels * (1 - label_smoothing) + share
    costs = -stock.nn.log_softmax(logits, axis=axis)
    return Terms(
        total(stopping_product(costs, labels), axis, keepdims=True),
        lambda: (
            stock.nn.softmax(logits, axis=axis) * total(labels, axis, keepdims=True) - labels,
            costs * (1 - label_smoothing),
        ),
    )


def _averaged(total: Variable, weights: Variable, reduction: str) -> Variable:
    """`total` over the reduction's divisor, given a weight for each loss."""
    if reduction == "mean_by_weight":
        return stock.math.divide_no_nan(total, stock.math.reduce_sum(weights))
    if reduction == "mean_by_nonzero_weight_count":
        count = stock.base.cast(stock.math.count_nonzero(weights), weights.dtype)
        return stock.math.divide_no_nan(total, count)
    return total


def loss_definition(
    terms_of: Callable[..., Terms], align: Align = aligned_weights
) -> Callable[..., Variable]:
    def definition(weights: Variable | None, reduction: str, **arguments: Any) -> Variable:
        losses: Variable = call_by_name(terms_of, arguments).losses
        spread = stock.base.ones_like(losses)
        if weights is not None:
            spread = spread * align(weights, losses)
            losses = losses * spread
        if reduction == "none":
            return losses
        return _averaged(stock.math.reduce_sum(losses), spread, reduction)

    return definition


def gradient_definition(
    terms_of: Callable[..., Terms], align: Align = aligned_weights
) -> Callable[..., tuple[Variable, Variable, Variable]]:
    def definition(
        weights: Variable | None, reduction: str, **arguments: Any
    ) -> tuple[Variable, Variable, Variable]:
        base, total = stock.base, stock.math.reduce_sum
        by_weight, slopes = call_by_name(terms_of, arguments)
        aligned = None if weights is None else align(weights, by_weight)
        spread = base.ones_like(by_weight) * (1 if aligned is None else aligned)
        shares = _averaged(spread, spread, reduction)
        if reduction == "mean_by_weight":  # a weight also grows the divisor
            by_weight = by_weight - total(by_weight * shares)
        by_weight = _averaged(by_weight, spread, reduction)
        if weights is None or aligned is None:
            by_weight = total(by_weight)
        else:
            summed = stock.grad.add_bp(aligned, by_weight, by_weight).grad_x
            by_weight = base.reshape_as(summed, weights)
        by_prediction, by_label = slopes()
        return by_prediction * shares, by_weight, by_label * shares

    return definition
