"""Dot-product attention with time on the last axis."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...ops.catalogue import catalogue
from ...values.types import Array
from ..numerics.precision import in_float32
from . import attention_definitions as parts
from .attention_arithmetic import attend, join_heads, project_to_heads, with_heads, without_masked

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients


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


def dot_product_attention_definition(
    queries: Variable,
    keys: Variable,
    values: Variable,
    mask: Variable | None,
    scaled: bool,
    with_weights: bool,
) -> tuple[Variable, Variable | None]:
    weights = parts.weights_of(queries, parts.unless_masked(keys, mask), mask, scaled)
    return parts.unless_masked(values, mask) @ weights, weights if with_weights else None


def dot_product_attention_gradient(
    grad: Variable,
    grad_weights: Variable | None,
    queries: Variable,
    keys: Variable,
    values: Variable,
    mask: Variable | None,
    scaled: bool,
    weights: Variable | None,
) -> Gradients:
    grad_queries, grad_keys, grad_values = catalogue.grad.dot_product_attention_bp(
        queries, keys, values, grad, mask, scaled=scaled
    )
    if weights is not None and grad_weights is not None:
        keys = parts.unless_masked(keys, mask)
        of_queries, of_keys = parts.through_weights(grad_weights, weights, queries, keys, scaled)
        grad_queries, grad_keys = grad_queries + of_queries, grad_keys + of_keys
    return {"queries": grad_queries, "keys": grad_keys, "values": grad_values}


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


def multi_head_dot_product_attention_definition(
    queries: Variable,
    keys: Variable,
    values: Variable,
    query_weights: Variable,
    key_weights: Variable,
    value_weights: Variable,
    output_weights: Variable,
    mask: Variable | None,
    scaled: bool,
    with_weights: bool,
) -> tuple[Variable, Variable | None]:
    weights = parts.weights_of(
        parts.by_head(queries, query_weights),
        parts.by_head(parts.unless_masked(keys, mask), key_weights),
        mask,
        scaled,
    )
    heads = parts.by_head(parts.unless_masked(values, mask), value_weights) @ weights
    projection = parts.output_weights_by_head(output_weights, value_weights)
    output = catalogue.math.reduce_sum(
        catalogue.linalg.matmul(projection, heads, transpose_x=True), 1
    )
    return output, weights if with_weights else None


def multi_head_dot_product_attention_gradient(
    grad: Variable,
    grad_weights: Variable | None,
    queries: Variable,
    keys: Variable,
    values: Variable,
    query_weights: Variable,
    key_weights: Variable,
    value_weights: Variable,
    output_weights: Variable,
    mask: Variable | None,
    scaled: bool,
    weights: Variable | None,
) -> Gradients:
    projections = query_weights, key_weights, value_weights, output_weights
    results = catalogue.grad.multi_head_dot_product_attention_bp(
        queries, keys, values, *projections, grad, mask, scaled=scaled
    )
    found = {name.removeprefix("grad_"): gradient for name, gradient in results._asdict().items()}
    if weights is not None and grad_weights is not None:
        keys = parts.unless_masked(keys, mask)
        asking, answering = parts.by_head(queries, query_weights), parts.by_head(keys, key_weights)
        of_queries, of_keys = parts.through_weights(
            grad_weights, weights, asking, answering, scaled
        )
        further = (
            *parts.through_heads(of_queries, queries, query_weights),
            *parts.through_heads(of_keys, keys, key_weights),
        )
        names = "queries", "query_weights", "keys", "key_weights"
        for name, term in zip(names, further, strict=True):
            found[name] += term
    return found
