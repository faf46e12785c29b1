"""What the weighted losses share: their weights, reductions, shapes and gradients."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...values.specs import Shape, TensorSpec, fits, same_shape
from ...values.types import Array
from ..gradient_tools.broadcasts import summed_to
from ..gradient_tools.inactive_units import zero_unless
from ..numerics.accurate_sums import accurate_sum

LossGradients = tuple[Array, Array, Array]
"""The gradients of the predictions, the weights and the labels."""


class Terms(NamedTuple):
    """Unweighted losses. They keep the rank of the predictions, so that both broadcast."""

    losses: Array
    slopes: Callable[[], tuple[Array, Array]]
    """Gives the derivatives of the losses by the predictions and by the labels."""
    is_active: Callable[[], Array] | None = None
    """For a loss with a flat range: tells which predictions lie outside it."""


def paired_shape(predictions: TensorSpec, labels: TensorSpec) -> Shape | None:
    return same_shape(labels.shape, predictions.shape, "labels")


def check_weights(weights: Shape | None, losses: Shape | None) -> None:
    """Check that the weights are one number, or have the losses' rank and broadcast to them.

    As in ND4J, a lower rank is refused, since a vector could mean the examples or the features.
    """
    if weights is None or losses is None or all(size in (1, None) for size in weights):
        return
    if not fits(tuple(None if size == 1 else size for size in weights), losses):
        raise ValueError(
            f"weights must be one number, or have {len(losses)} axes that broadcast to {losses}, "
            f"not shape {weights}"
        )


def _broadcastable_weights(weights: Array | None, losses: Array) -> Array:
    """The weights in a shape that broadcasts to that of the losses."""
    if weights is None:
        return np.ones((), losses.dtype)
    check_weights(weights.shape, losses.shape)
    return weights.reshape(()) if weights.size == 1 else weights


def _divisor(weights: Array, losses: Array, reduction: str) -> float:
    repeats = losses.size // max(weights.size, 1)
    if reduction == "mean_by_weight":
        return float(accurate_sum(weights)) * repeats
    if reduction == "mean_by_nonzero_weight_count":
        return int(np.count_nonzero(weights != 0)) * repeats
    return 1


def reduced_loss(terms: Terms, weights: Array | None, reduction: str) -> Array:
    aligned = _broadcastable_weights(weights, terms.losses)
    losses = np.asarray(terms.losses if weights is None else terms.losses * aligned)
    if reduction == "none":
        return losses
    divisor = _divisor(aligned, terms.losses, reduction)
    return np.asarray(accurate_sum(losses) / divisor if divisor else 0, losses.dtype)


def weighted_gradients(terms: Terms, weights: Array | None, reduction: str) -> LossGradients:
    aligned = _broadcastable_weights(weights, terms.losses)
    divisor = _divisor(aligned, terms.losses, reduction)
    scale = 1 / divisor if divisor else 0.0
    shares = aligned * scale
    by_weight = terms.losses
    if reduction == "mean_by_weight":  # a weight also grows the divisor
        by_weight = by_weight - accurate_sum(by_weight * shares)
    by_prediction, by_label = terms.slopes()
    if terms.is_active is not None:
        shares = zero_unless(shares, terms.is_active())
    return (
        np.asarray(by_prediction * shares),
        summed_to(np.asarray(by_weight * scale), () if weights is None else weights.shape),
        np.asarray(by_label * shares),
    )


def loss_spec(
    losses: Shape | None, labels: TensorSpec, weights: TensorSpec | None, reduction: str
) -> TensorSpec:
    check_weights(None if weights is None else weights.shape, losses)
    return TensorSpec(losses if reduction == "none" else (), labels.dtype)


def weighted_loss_specs(
    losses: TensorSpec, weights: TensorSpec | None, reduction: str
) -> TensorSpec:
    return loss_spec(losses.shape, losses, weights, reduction)


def elementwise_specs(
    labels: TensorSpec, weights: TensorSpec | None, reduction: str, **others: Any
) -> TensorSpec:
    (name,) = others.keys() & {"predictions", "log_predictions", "logits"}
    return loss_spec(paired_shape(others[name], labels), labels, weights, reduction)
