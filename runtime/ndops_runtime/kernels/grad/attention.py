"""The gradients of dot-product attention with time on the last axis."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...ops.catalogue import catalogue
from ...values.types import Array
from ..nn import attention_definitions as parts
from ..nn.attention_arithmetic import (
    attend_backward,
    join_heads,
    project_to_heads,
    with_heads,
    without_masked,
)
from ..nn.layers import as_matrix, outer_sum
from ..numerics.precision import in_float32

if TYPE_CHECKING:
    from ...ir.variable import Variable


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


def dot_product_attention_bp_definition(
    queries: Variable,
    keys: Variable,
    values: Variable,
    grad_output: Variable,
    mask: Variable | None,
    scaled: bool,
) -> tuple[Variable, Variable, Variable]:
    matmul = catalogue.linalg.matmul
    keys, values = parts.unless_masked(keys, mask), parts.unless_masked(values, mask)
    weights = parts.weights_of(queries, keys, mask, scaled)
    grad_weights = matmul(values, grad_output, transpose_x=True)
    grad_queries, grad_keys = parts.through_weights(grad_weights, weights, queries, keys, scaled)
    return grad_queries, grad_keys, matmul(grad_output, weights, transpose_y=True)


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


def multi_head_dot_product_attention_bp_definition(
    queries: Variable,
    keys: Variable,
    values: Variable,
    query_weights: Variable,
    key_weights: Variable,
    value_weights: Variable,
    output_weights: Variable,
    grad_output: Variable,
    mask: Variable | None,
    scaled: bool,
) -> tuple[Variable, ...]:
    inputs = queries, parts.unless_masked(keys, mask), parts.unless_masked(values, mask)
    projections = query_weights, key_weights, value_weights
    asking, answering, told = map(parts.by_head, inputs, projections)
    joining = parts.output_weights_by_head(output_weights, value_weights)
    of_heads = parts.by_head(grad_output, joining)
    of_projected = catalogue.grad.dot_product_attention_bp(
        asking, answering, told, of_heads, mask, scaled=scaled
    )
    of_inputs, of_projections = zip(
        *map(parts.through_heads, of_projected, inputs, projections), strict=True
    )
    heads = catalogue.nn.dot_product_attention(asking, answering, told, mask, scaled=scaled).output
    _, of_joining = parts.through_heads(heads, grad_output, joining)
    return *of_inputs, *of_projections, catalogue.base.reshape_as(of_joining, output_weights)
