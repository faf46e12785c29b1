"""Losses for predictions of classes."""

from __future__ import annotations

import numpy as np

from ...values.specs import (
    Shape,
    TensorSpec,
    one_axis,
    product,
    reduced_shape,
)
from ...values.types import Array
from ..arguments.checks import check_indices
from ..nn.activations import softplus
from ..nn.softmax import log_probabilities
from ..numerics.precision import in_float32, wider_on_overflow
from . import terms
from .weighting import (
    check_weights,
    paired_shape,
    reduced_loss,
)
from .weighting import elementwise_specs as elementwise_specs


@wider_on_overflow
def hinge_loss(logits: Array, labels: Array, weights: Array | None, reduction: str) -> Array:
    return reduced_loss(terms.hinge(logits, labels), weights, reduction)


@in_float32
def log_loss(
    predictions: Array, labels: Array, weights: Array | None, reduction: str, epsilon: float
) -> Array:
    return reduced_loss(terms.log_loss(predictions, labels, epsilon), weights, reduction)


@wider_on_overflow
def sigmoid_cross_entropy(
    logits: Array, labels: Array, weights: Array | None, reduction: str, label_smoothing: float
) -> Array:
    return reduced_loss(
        terms.sigmoid_cross_entropy(logits, labels, label_smoothing), weights, reduction
    )


@wider_on_overflow
def softmax_cross_entropy(
    logits: Array, labels: Array, weights: Array | None, reduction: str, label_smoothing: float
) -> Array:
    rows = terms.softmax_cross_entropy(logits, labels, smoothing=label_smoothing)
    result = reduced_loss(rows, row_weights(weights, logits), reduction)
    if reduction != "none":
        return result
    return result[..., 0] if result.ndim > 2 else result.reshape(-1, 1)


def softmax_cross_entropy_specs(
    logits: TensorSpec, labels: TensorSpec, weights: TensorSpec | None, reduction: str
) -> TensorSpec:
    shape = paired_shape(logits, labels)
    rows = None if shape is None else shape[: one_axis(-1, len(shape))]
    if weights is not None:
        _check_row_weights(weights.shape, rows)
    losses = None if rows is None else (*rows, *[1] * (2 - len(rows)))
    return TensorSpec(losses if reduction == "none" else (), logits.dtype)


def _check_row_weights(weights: Shape | None, rows: Shape | None) -> None:
    if weights and rows and (len(weights), len(rows)) == (2, 1) and {1, None} & set(weights):
        weights = (product(weights),)
    check_weights(weights, rows)


def row_weights(weights: Array | None, logits: Array) -> Array | None:
    """Weights for the rows of `logits`, with an axis of 1 in place of the classes."""
    if weights is None:
        return None
    _check_row_weights(weights.shape, logits.shape[:-1])
    return weights.reshape(-1, 1) if logits.ndim == 2 else weights[..., None]


@in_float32
def softmax_cross_entropy_with_logits(logits: Array, labels: Array, axis: int) -> Array:
    return terms.softmax_cross_entropy(logits, labels, axis).losses.squeeze(axis)


def softmax_cross_entropy_with_logits_specs(
    logits: TensorSpec, labels: TensorSpec, axis: int
) -> TensorSpec:
    shape = paired_shape(logits, labels)
    losses = None if shape is None else reduced_shape(shape, one_axis(axis, len(shape)), False)
    return TensorSpec(losses, logits.dtype)


@in_float32
def sparse_softmax_cross_entropy(labels: Array, logits: Array) -> Array:
    check_indices(labels, logits.shape[-1], "labels")
    logs = log_probabilities(logits.reshape(labels.size, logits.shape[-1]), 1)
    picked = logs[np.arange(labels.size), labels.ravel()]
    return np.subtract(0, picked).reshape(labels.shape)  # a plain minus would give -0.0


def sparse_softmax_cross_entropy_specs(labels: TensorSpec, logits: TensorSpec) -> TensorSpec:
    if logits.shape is not None:
        check_indices(labels.value, logits.shape[-1], "labels")
    return TensorSpec(labels.shape, logits.dtype)


@in_float32
def weighted_cross_entropy_with_logits(
    labels: Array, logits: Array, positive_weight: Array
) -> Array:
    weight = positive_weight.reshape(() if positive_weight.size == 1 else -1)
    return np.asarray(weight * labels * softplus(-logits) + (1 - labels) * softplus(logits))
