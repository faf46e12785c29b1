"""Attention with time on the last axis, as plain ops, for definitions and gradient rules."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...formulas.operations import rank_of
from ...ops.catalogue import catalogue
from ...values.types import Array

if TYPE_CHECKING:
    from ...ir.variable import Variable


def lowest_of(x: Variable) -> Array:
    """The least finite number of its dtype."""
    return np.asarray(np.nextafter(*np.array([-np.inf, 0], x.dtype)))


def _steps_last(mask: Variable, rank: int) -> Variable:
    return mask[:, *[None] * (rank - 2)]


def unless_masked(x: Variable, mask: Variable | None) -> Variable:
    """Keys or values with zeros at masked steps."""
    if mask is None:
        return x
    return catalogue.base.select(_steps_last(mask, rank_of(x)), x, 0)


def _scaled(scores: Variable, keys: Variable) -> Variable:
    features = catalogue.base.cast(catalogue.base.size_at(keys, -2), scores.dtype)
    return scores * catalogue.math.rsqrt(catalogue.math.maximum(features, 1))


def weights_of(queries: Variable, keys: Variable, mask: Variable | None, scaled: bool) -> Variable:
    scores = catalogue.linalg.matmul(
        keys, _scaled(queries, keys) if scaled else queries, transpose_x=True
    )
    if mask is None:
        return catalogue.nn.softmax(scores, axis=-2)
    select, is_seen = (
        catalogue.base.select,
        _steps_last(mask, rank_of(keys) - 1)[..., None],
    )
    return select(
        is_seen, catalogue.nn.softmax(select(is_seen, scores, lowest_of(scores)), axis=-2), 0
    )


def through_weights(
    grad: Variable, weights: Variable, queries: Variable, keys: Variable, scaled: bool
) -> tuple[Variable, Variable]:
    """Turn the gradient of the attention weights into those of the queries and the keys."""
    total, select = catalogue.math.reduce_sum, catalogue.base.select
    weighted = select(weights, grad, 0) * weights
    grad_scores = select(weights, weighted - weights * total(weighted, -2, keepdims=True), 0)
    if scaled:
        grad_scores = _scaled(grad_scores, keys)
    return keys @ grad_scores, catalogue.linalg.matmul(queries, grad_scores, transpose_y=True)


def by_head(x: Variable, projection: Variable) -> Variable:
    """Project `x`, of shape `(batch, inputs, steps)`, to each head's features."""
    return catalogue.linalg.matmul(projection, x[:, None])


def through_heads(grad: Variable, x: Variable, projection: Variable) -> tuple[Variable, Variable]:
    """Turn the gradient of the result of `by_head` into those of `x` and `projection`."""
    matmul, total = catalogue.linalg.matmul, catalogue.math.reduce_sum
    return (
        total(matmul(projection, grad, transpose_x=True), 1),
        total(matmul(grad, x[:, None], transpose_y=True), 0),
    )


def output_weights_by_head(output_weights: Variable, value_weights: Variable) -> Variable:
    """Reshape the output weights to `(heads, value_features, outputs)`."""
    base = catalogue.base
    sizes = [base.shape_of(value_weights)[:2], base.shape_of(output_weights)[1:]]
    return base.reshape(output_weights, base.concat(sizes))
