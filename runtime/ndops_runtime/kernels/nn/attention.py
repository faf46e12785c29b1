"""Dot-product attention with time on the last axis."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

from ...core.stock import stock
from ...values.specs import Shape, TensorSpec, product, same_shape, with_rank
from ...values.types import Array
from ..precision import in_float32
from . import attention_parts as parts
from .attending import attend, heads_joined, projected, with_heads, without_masked

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable

Shaped: TypeAlias = Array | TensorSpec


def sizes_of(tensor: Shaped, expected: Shape, name: str) -> Shape:
    """All that is known of the shape of `tensor`, which must fit `expected`."""
    if tensor.shape is not None:
        with_rank(tensor.shape, len(expected), name)
    return same_shape(tensor.shape, expected, name) or ()


def attention_shapes(
    queries: Shaped, keys: Shaped, values: Shaped, mask: Shaped | None
) -> tuple[Shape | None, Shape | None]:
    """The shapes of the output and of the weights."""
    ranks = [len(spec.shape) for spec in (queries, keys, values) if spec.shape is not None]
    if not ranks:
        return None, None
    if ranks[0] not in (3, 4):
        raise ValueError(f"queries, keys and values must have 3 or 4 axes, not {ranks[0]}")
    *leading, features, query_steps = sizes_of(queries, (None,) * ranks[0], "queries")
    *leading, _, key_steps = sizes_of(keys, (*leading, features, None), "keys")
    *leading, value_features, key_steps = sizes_of(values, (*leading, None, key_steps), "values")
    if mask is not None:
        sizes_of(mask, (leading[0], key_steps), "mask")
    return (*leading, value_features, query_steps), (*leading, key_steps, query_steps)


@in_float32
def dot_product_attention(
    queries: Array, keys: Array, values: Array, mask: Array | None, scaled: bool, with_weights: bool
) -> tuple[Array, Array | None]:
    attention_shapes(queries, keys, values, mask)
    keys, values = without_masked(keys, mask), without_masked(values, mask)
    output, weights = attend(
        with_heads(queries), with_heads(keys), with_heads(values), mask, scaled, with_weights
    )
    if queries.ndim == 4:
        return output, weights
    return output[:, 0], None if weights is None else weights[:, 0]


def _output_specs(
    shapes: tuple[Shape | None, Shape | None], queries: TensorSpec, with_weights: bool
) -> list[TensorSpec]:
    output, weights = (TensorSpec(shape, queries.dtype) for shape in shapes)
    return [output, weights] if with_weights else [output]


def dot_product_attention_specs(
    queries: TensorSpec,
    keys: TensorSpec,
    values: TensorSpec,
    mask: TensorSpec | None,
    with_weights: bool,
) -> list[TensorSpec]:
    shapes = attention_shapes(queries, keys, values, mask)
    return _output_specs(shapes, queries, with_weights)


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
    grad_queries, grad_keys, grad_values = stock.grad.dot_product_attention_bp(
        queries, keys, values, grad, mask, scaled=scaled
    )
    if weights is not None and grad_weights is not None:
        keys = parts.unless_masked(keys, mask)
        of_queries, of_keys = parts.through_weights(grad_weights, weights, queries, keys, scaled)
        grad_queries, grad_keys = grad_queries + of_queries, grad_keys + of_keys
    return {"queries": grad_queries, "keys": grad_keys, "values": grad_values}


def multi_head_shapes(
    queries: Shaped,
    keys: Shaped,
    values: Shaped,
    query_weights: Shaped,
    key_weights: Shaped,
    value_weights: Shaped,
    output_weights: Shaped,
    mask: Shaped | None,
) -> tuple[Shape, Shape]:
    """The shapes of the output and of the attention weights."""
    batch, query_inputs, query_steps = sizes_of(queries, (None,) * 3, "queries")
    batch, key_inputs, key_steps = sizes_of(keys, (batch, None, None), "keys")
    batch, value_inputs, key_steps = sizes_of(values, (batch, None, key_steps), "values")
    heads, features, _ = sizes_of(query_weights, (None, None, query_inputs), "query_weights")
    heads, _, _ = sizes_of(key_weights, (heads, features, key_inputs), "key_weights")
    heads, width, _ = sizes_of(value_weights, (heads, None, value_inputs), "value_weights")
    _, outputs = sizes_of(output_weights, (product([heads, width]), None), "output_weights")
    if mask is not None:
        sizes_of(mask, (batch, key_steps), "mask")
    return (batch, outputs, query_steps), (batch, heads, key_steps, query_steps)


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
    multi_head_shapes(
        queries, keys, values, query_weights, key_weights, value_weights, output_weights, mask
    )
    keys, values = without_masked(keys, mask), without_masked(values, mask)
    heads, weights = attend(
        projected(queries, query_weights),
        projected(keys, key_weights),
        projected(values, value_weights),
        mask,
        scaled,
        with_weights,
    )
    return output_weights.T @ heads_joined(heads), weights


def multi_head_dot_product_attention_specs(
    queries: TensorSpec,
    keys: TensorSpec,
    values: TensorSpec,
    query_weights: TensorSpec,
    key_weights: TensorSpec,
    value_weights: TensorSpec,
    output_weights: TensorSpec,
    mask: TensorSpec | None,
    with_weights: bool,
) -> list[TensorSpec]:
    shapes = multi_head_shapes(
        queries, keys, values, query_weights, key_weights, value_weights, output_weights, mask
    )
    return _output_specs(shapes, queries, with_weights)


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
    output = stock.math.reduce_sum(stock.linalg.matmul(projection, heads, transpose_x=True), 1)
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
    results = stock.grad.multi_head_dot_product_attention_bp(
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
