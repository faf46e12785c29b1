"""The gradients of dot-product attention with the features last."""

import numpy as np

from ...values.types import Array
from ..nn.attention_masks import visible_product, visible_softmax
from ..nn.attention_v2 import (
    hidden_keys,
    with_masked_queries,
)
from ..numerics.precision import in_float32
from .softmax import through_softmax


def _clear_hidden(pairs: Array, hidden: Array | None) -> Array:
    if hidden is not None:
        np.copyto(pairs, 0, where=hidden)
    return pairs


@in_float32
def dot_product_attention_v2_bp(
    queries: Array,
    values: Array,
    keys: Array,
    output: Array,
    weights: Array,
    logits: Array,
    grad_output: Array,
    dropout_mask: Array | None,
    query_mask: Array | None,
    value_mask: Array | None,
    scale: float,
    dropout: float | None,
    causal: bool,
    training: bool | None,
) -> tuple[Array, Array, Array]:
    hidden = hidden_keys(logits, value_mask, causal)
    probabilities = visible_softmax(logits, hidden)
    hidden = with_masked_queries(hidden, query_mask)
    with np.errstate(over="ignore", invalid="ignore"):  # a hidden value may hold anything
        grad_weights = _clear_hidden(grad_output @ values.mT, hidden)
    if dropout_mask is not None:
        grad_weights *= dropout_mask
    grad_products = _clear_hidden(through_softmax(probabilities, grad_weights, -1), hidden)
    grad_products *= scale
    by_key = None if hidden is None else hidden.mT
    return (
        visible_product(grad_products, keys, hidden),
        visible_product(weights.mT, grad_output, by_key),
        visible_product(grad_products.mT, queries, by_key),
    )
