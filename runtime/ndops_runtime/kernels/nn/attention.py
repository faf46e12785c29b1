"""Dot-product attention with time on the last axis."""

from __future__ import annotations

from ...values.types import Array
from ..numerics.precision import in_float32
from .attention_arithmetic import attend, join_heads, project_to_heads, with_heads, without_masked


@in_float32
def dot_product_attention(
    queries: Array, keys: Array, values: Array, mask: Array | None, scaled: bool, with_weights: bool
) -> tuple[Array, Array | None]:
    keys, values = without_masked(keys, mask), without_masked(values, mask)
    output, weights = attend(
        with_heads(queries), with_heads(keys), with_heads(values), mask, scaled, with_weights
    )
    if queries.ndim == 4:
        return output, weights
    return output[:, 0], None if weights is None else weights[:, 0]


@in_float32
def multi_head_dot_product_attention(
    queries: Array,
    keys: Array,
    values: Array,
    query_weights: Array,
    key_weights: Array,
    value_weights: Array,
    output_weights: Array,
    mask: Array | None,
    scaled: bool,
    with_weights: bool,
) -> tuple[Array, Array | None]:
    keys, values = without_masked(keys, mask), without_masked(values, mask)
    heads, weights = attend(
        project_to_heads(queries, query_weights),
        project_to_heads(keys, key_weights),
        project_to_heads(values, value_weights),
        mask,
        scaled,
        with_weights,
    )
    return output_weights.T @ join_heads(heads), weights
