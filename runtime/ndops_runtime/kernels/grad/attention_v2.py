"""The gradients of dot-product attention with the features last."""

from typing import Any

import numpy as np

from ...signature.slots import Slots
from ...values.specs import Shape, TensorSpec, same_shape
from ...values.types import Array
from ..nn.attention import Shaped
from ..nn.attention_v2 import (
    decode_attention,
    dot_product_attention_v2_from_nd4j,
    encode_attention,
    hidden_keys,
    result_shapes,
    with_masked_queries,
)
from ..nn.masking import visible_product, visible_softmax
from ..precision import in_float32
from .softmax import through_softmax

_TENSORS = (
    *("queries", "values", "keys", "output", "weights", "logits", "grad_output"),
    *("dropout_mask", "query_mask", "value_mask"),
)


def _check_shapes(expected: Shape | None, **tensors: Shaped | None) -> None:
    for name, tensor in tensors.items():
        if tensor is not None:
            same_shape(tensor.shape, expected, name)


def _check_dropout(
    dropout: float | None, training: bool | None, dropout_mask: Shaped | None
) -> None:
    if dropout and training is not False and dropout_mask is None:
        raise ValueError("dropout needs the dropout_mask that it drew, or else training=False")


def _cleared(pairs: Array, hidden: Array | None) -> Array:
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
    of_output, of_weights = result_shapes(queries, values, keys, query_mask, value_mask, dropout)
    _check_shapes(of_output, output=output, grad_output=grad_output)
    _check_shapes(of_weights, weights=weights, logits=logits, dropout_mask=dropout_mask)
    _check_dropout(dropout, training, dropout_mask)
    hidden = hidden_keys(logits, value_mask, causal)
    probabilities = visible_softmax(logits, hidden)
    hidden = with_masked_queries(hidden, query_mask)
    with np.errstate(over="ignore", invalid="ignore"):  # a hidden value may hold anything
        grad_weights = _cleared(grad_output @ values.mT, hidden)
    if dropout_mask is not None:
        grad_weights *= dropout_mask
    grad_products = _cleared(through_softmax(probabilities, grad_weights, -1), hidden)
    grad_products *= scale
    by_key = None if hidden is None else hidden.mT
    return (
        visible_product(grad_products, keys, hidden),
        visible_product(weights.mT, grad_output, by_key),
        visible_product(grad_products.mT, queries, by_key),
    )


def dot_product_attention_v2_bp_specs(
    queries: TensorSpec,
    values: TensorSpec,
    keys: TensorSpec,
    output: TensorSpec,
    weights: TensorSpec,
    logits: TensorSpec,
    grad_output: TensorSpec,
    dropout_mask: TensorSpec | None,
    query_mask: TensorSpec | None,
    value_mask: TensorSpec | None,
    dropout: float | None,
    training: bool | None,
) -> list[TensorSpec]:
    of_output, of_weights = result_shapes(queries, values, keys, query_mask, value_mask, dropout)
    _check_shapes(of_output, output=output, grad_output=grad_output)
    _check_shapes(of_weights, weights=weights, logits=logits, dropout_mask=dropout_mask)
    _check_dropout(dropout, training, dropout_mask)
    return [queries, values, keys]


def dot_product_attention_v2_bp_decode(slots: Slots) -> dict[str, Any]:
    return decode_attention(slots, _TENSORS)


def dot_product_attention_v2_bp_encode(**arguments: Any) -> Slots:
    return encode_attention(_TENSORS, arguments)


dot_product_attention_v2_bp_from_nd4j = dot_product_attention_v2_from_nd4j
