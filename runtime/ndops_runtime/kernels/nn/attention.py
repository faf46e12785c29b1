"""Dot-product attention with time on the last axis."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ...core.stock import stock
from ...values.specs import Shape, TensorSpec, product, same_shape, with_rank
from ...values.types import Array
from ..precision import in_float32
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
    ranks = [len(each.shape) for each in (queries, keys, values) if each.shape is not None]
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


def dot_product_attention_specs(
    queries: TensorSpec,
    keys: TensorSpec,
    values: TensorSpec,
    mask: TensorSpec | None,
    with_weights: bool,
) -> list[TensorSpec]:
    shapes = attention_shapes(queries, keys, values, mask)
    return [TensorSpec(shape, queries.dtype) for shape in shapes[: 1 + with_weights]]


def lowest_of(x: Variable) -> Array:
    """The least finite number of its dtype."""
    return np.asarray(np.nextafter(*np.array([-np.inf, 0], x.dtype)))


def _unless_masked(x: Variable, mask: Variable | None, rank: int | None) -> Variable:
    """`x`, which has the batch first and the keys' steps last, with zeros at masked steps."""
    if mask is None:
        return x
    if rank is None:
        raise ValueError("the rank of keys must be known, to tell how the mask applies")
    return stock.base.select(mask[:, *[None] * (rank - 2)], x, 0)


def _through_weights(
    grad: Variable, weights: Variable, queries: Variable, keys: Variable, scaled: bool
) -> tuple[Variable, Variable]:
    """The gradients of the queries and keys, from that of the attention weights."""
    total, select = stock.math.reduce_sum, stock.base.select
    weighted = select(weights, grad, 0) * weights
    grad_scores = select(weights, weighted - weights * total(weighted, -2, keepdims=True), 0)
    if scaled:
        features = total(stock.base.ones_like(keys[..., :1]), -2, keepdims=True)
        grad_scores = grad_scores * features**-0.5
    return keys @ grad_scores, stock.linalg.matmul(queries, grad_scores, transpose_y=True)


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
        keys = _unless_masked(keys, mask, keys.ndim)
        of_queries, of_keys = _through_weights(grad_weights, weights, queries, keys, scaled)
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
    return [TensorSpec(shape, queries.dtype) for shape in shapes[: 1 + with_weights]]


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
    found = {name.removeprefix("grad_"): each for name, each in results._asdict().items()}
    if weights is not None and grad_weights is not None:
        matmul, total = stock.linalg.matmul, stock.math.reduce_sum
        asking, answering = queries[:, None], _unless_masked(keys, mask, 3)[:, None]
        of_queries, of_keys = _through_weights(
            grad_weights, weights, query_weights @ asking, key_weights @ answering, scaled
        )
        found["queries"] += total(matmul(query_weights, of_queries, transpose_x=True), 1)
        found["keys"] += total(matmul(key_weights, of_keys, transpose_x=True), 1)
        found["query_weights"] += total(matmul(of_queries, asking, transpose_y=True), 0)
        found["key_weights"] += total(matmul(of_keys, answering, transpose_y=True), 0)
    return found
