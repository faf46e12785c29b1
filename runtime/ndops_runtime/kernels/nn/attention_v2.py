"""Dot-product attention with the features last, causal masking and dropout."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...signature.binding import is_variable
from ...signature.descriptor import Descriptor
from ...signature.slots import Slots
from ...values.dtypes import FLOAT32
from ...values.types import Array, DType
from .attention_masks import visible_product, visible_softmax

_MASKED = -1e9  # the logit of a hidden key, as in ND4J
_NEARLY_ZERO = 5e-324  # in the slot of the scale, 0 means 1


def _masked_logit(dtype: DType) -> float:
    return float(np.finfo(np.float16).min) if dtype == np.float16 else _MASKED


def hidden_keys(logits: Array, value_mask: Array | None, causal: bool) -> Array | None:
    """Where a query may not see a key, in a shape that broadcasts to that of `logits`."""
    query_steps, key_steps = logits.shape[-2:]
    future = ~np.tri(query_steps, key_steps, dtype=bool) if causal else None
    if value_mask is None:
        return future
    masked = ~(value_mask if value_mask.ndim == logits.ndim else value_mask[..., None, :])
    return masked if future is None else masked | future


def with_masked_queries(hidden: Array | None, query_mask: Array | None) -> Array | None:
    if query_mask is None:
        return hidden
    return ~query_mask[..., None] if hidden is None else hidden | ~query_mask[..., None]


@np.errstate(under="ignore")
def dot_product_attention_v2(
    queries: Array,
    values: Array,
    keys: Array | None,
    query_mask: Array | None,
    value_mask: Array | None,
    scale: float,
    dropout: float | None,
    causal: bool,
    training: bool | None,
    seed: np.random.Generator,
) -> tuple[Array, Array, Array, Array | None]:
    if dropout and training is None:
        raise ValueError("outside a graph, dropout needs training=True, or False to switch it off")
    dtype, wide = queries.dtype, np.promote_types(queries.dtype, FLOAT32)
    values = values.astype(wide, copy=False)
    keys = values if keys is None else keys.astype(wide, copy=False)
    with np.errstate(over="ignore", invalid="ignore"):  # a hidden key may hold anything
        logits = (queries.astype(wide, copy=False) * scale) @ keys.mT
    hidden = hidden_keys(logits, value_mask, causal)
    if hidden is not None:
        np.copyto(logits, _masked_logit(dtype), where=hidden)
    weights = visible_softmax(logits, hidden)
    factors = None if dropout is None else np.ones(weights.shape, dtype)
    if factors is not None and dropout and training:
        factors[...] = (seed.random(weights.shape) >= dropout) / (1 - dropout)
        weights *= factors.astype(wide, copy=False)
    if query_mask is not None:
        weights[~query_mask] = 0
    output = visible_product(weights, values, with_masked_queries(hidden, query_mask))
    output, weights, logits = (
        result.astype(dtype, copy=False) for result in (output, weights, logits)
    )
    return output, weights, logits, factors


def dot_product_attention_v2_decode(descriptor: Descriptor, slots: Slots) -> dict[str, Any]:
    """An empty tensor holds the place of an absent mask."""
    found = {
        name: tensor
        for name, tensor in zip(descriptor.inputs, slots.inputs, strict=False)
        if not (name.endswith("mask") and 0 in (tensor.shape or ()))
    }
    options = {
        "scale": slots.get("t_args", 0),
        "dropout": slots.get("t_args", 1) or None,
        "causal": slots.get("b_args", 0),
        "training": slots.get("b_args", 1),
    }
    return options | found


def dot_product_attention_v2_encode(descriptor: Descriptor, arguments: dict[str, Any]) -> Slots:
    """A bArg cannot hold a Variable, so a `training` that is one becomes the last input."""
    training = arguments["training"]
    fed = training if is_variable(training) else None
    inputs = [fed if name == "training" else arguments[name] for name in descriptor.inputs]
    while inputs[-1] is None:
        inputs.pop()
    if len(inputs) > 2 and inputs[2] is None:
        inputs[2] = arguments["values"]
    absent = np.zeros(0, arguments["queries"].dtype)
    return Slots(
        [absent if tensor is None else tensor for tensor in inputs],
        t_args=[arguments["scale"] or _NEARLY_ZERO, arguments["dropout"] or 0],
        b_args=[arguments["causal"], training is True],
    )


def dot_product_attention_v2_from_nd4j(scale: float = 1, training: Any = False) -> dict[str, Any]:
    return {"scale": scale or 1.0, "training": training}
