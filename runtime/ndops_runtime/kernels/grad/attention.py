"""The gradients of dot-product attention with time on the last axis."""

from __future__ import annotations

from ...values.types import Array
from ..nn.attention_arithmetic import (
    attend_backward,
    join_heads,
    project_to_heads,
    with_heads,
    without_masked,
)
from ..nn.layers import as_matrix, outer_sum
from ..numerics.precision import in_float32


@in_float32
def dot_product_attention_bp(
    queries: Array, keys: Array, values: Array, grad_output: Array, mask: Array | None, scaled: bool
) -> tuple[Array, Array, Array]:
    keys, values = without_masked(keys, mask), without_masked(values, mask)
    _, grad_queries, grad_keys, grad_values = attend_backward(
        with_heads(queries),
        with_heads(keys),
        with_heads(values),
        mask,
        scaled,
        with_heads(grad_output),
    )
    return (
        grad_queries.reshape(queries.shape),
        grad_keys.reshape(keys.shape),
        grad_values.reshape(values.shape),
    )


def _outer_sum(first: Array, second: Array) -> Array:
    """The outer products of two tensors' features, added up over examples and steps."""
    return outer_sum(as_matrix(first.mT), as_matrix(second.mT))


def _projection_gradients(grad: Array, x: Array, weights: Array) -> tuple[Array, Array]:
    joined = join_heads(grad)
    return join_heads(weights).T @ joined, _outer_sum(joined, x).reshape(weights.shape)


@in_float32
def multi_head_dot_product_attention_bp(
    queries: Array,
    keys: Array,
    values: Array,
    query_weights: Array,
    key_weights: Array,
    value_weights: Array,
    output_weights: Array,
    grad_output: Array,
    mask: Array | None,
    scaled: bool,
) -> tuple[Array, Array, Array, Array, Array, Array, Array]:
    keys, values = without_masked(keys, mask), without_masked(values, mask)
    by_head = output_weights.reshape(*value_weights.shape[:2], output_weights.shape[1])
    heads, of_queries, of_keys, of_values = attend_backward(
        project_to_heads(queries, query_weights),
        project_to_heads(keys, key_weights),
        project_to_heads(values, value_weights),
        mask,
        scaled,
        project_to_heads(grad_output, by_head),
    )
    grad_queries, grad_query_weights = _projection_gradients(of_queries, queries, query_weights)
    grad_keys, grad_key_weights = _projection_gradients(of_keys, keys, key_weights)
    grad_values, grad_value_weights = _projection_gradients(of_values, values, value_weights)
    return (
        grad_queries,
        grad_keys,
        grad_values,
        grad_query_weights,
        grad_key_weights,
        grad_value_weights,
        _outer_sum(join_heads(heads), grad_output),
    )
