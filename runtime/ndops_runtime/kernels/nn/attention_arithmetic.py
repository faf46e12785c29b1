"""The arithmetic of attention on tensors of shape `(batch, heads, features, steps)`.

Keys and values must have been through `without_masked`.
"""

import math
from collections.abc import Iterator

import numpy as np

from ...values.types import Array
from ..numerics.blocks import BLOCK


def _head_blocks(queries: Array, keys: Array) -> Iterator[tuple[slice, slice]]:
    """Runs of examples, or of one example's heads, whose scores fit in cache together."""
    batch, heads = queries.shape[:2]
    count = max(BLOCK // max(queries.shape[-1] * keys.shape[-1], 1), 1)
    examples = max(count // max(heads, 1), 1)
    for example in range(0, batch if keys.shape[-1] else 0, examples):
        for head in range(0, heads, count):
            yield slice(example, example + examples), slice(head, head + count)


def _factor(keys: Array, scaled: bool) -> float:
    return 1 / math.sqrt(keys.shape[-2] or 1) if scaled else 1


def without_masked(x: Array, mask: Array | None) -> Array:
    """Zero the masked steps of keys or values, if any element is not finite.

    A weight of 0 removes a finite value, but 0 times a NaN or an infinity is NaN.
    """
    with np.errstate(all="ignore"):
        is_harmless = mask is None or np.isfinite(np.vdot(x, x))
    if is_harmless:
        return x
    cleared = x.copy()
    _fill_masked(cleared, mask, 0, -1)
    return cleared


def _fill_masked(x: Array, mask: Array | None, value: float, steps_axis: int) -> None:
    if mask is not None:
        np.moveaxis(x, steps_axis, 1)[~mask] = value


def _unnormalized_weights(queries: Array, keys: Array, mask: Array | None) -> tuple[Array, Array]:
    """Return the attention weights before they are divided by their totals, and those totals."""
    shares = keys.mT @ queries
    _fill_masked(shares, mask, -np.inf, -2)
    shares -= np.maximum.reduce(shares, -2, keepdims=True, initial=np.finfo(shares.dtype).min)
    np.exp(shares, out=shares)
    totals = np.ones((1, keys.shape[-1]), shares.dtype) @ shares
    if mask is not None:
        totals[~mask.any(-1)] = 1  # an example with every key masked attends to nothing
    return shares, totals


@np.errstate(under="ignore")
def attend(
    queries: Array, keys: Array, values: Array, mask: Array | None, scaled: bool, with_weights: bool
) -> tuple[Array, Array | None]:
    factor, steps = _factor(keys, scaled), queries.shape[-1]
    output = np.zeros((*values.shape[:-1], steps), values.dtype)
    shape = (*keys.shape[:2], keys.shape[-1], steps)
    weights = np.empty(shape, values.dtype) if with_weights else None
    for at in _head_blocks(queries, keys):
        shares, totals = _unnormalized_weights(
            queries[at] * factor, keys[at], None if mask is None else mask[at[0]]
        )
        np.divide(values[at] @ shares, totals, out=output[at])
        if weights is not None:
            np.divide(shares, totals, out=weights[at])
    return output, weights


@np.errstate(under="ignore")
def attend_backward(
    queries: Array, keys: Array, values: Array, mask: Array | None, scaled: bool, grad: Array
) -> tuple[Array, Array, Array, Array]:
    """Compute the output again, and the gradients of the queries, keys and values."""
    factor = _factor(keys, scaled)
    output, grad_queries, grad_keys, grad_values = (
        np.zeros(array.shape, array.dtype) for array in (grad, queries, keys, values)
    )
    for at in _head_blocks(queries, keys):
        asking = queries[at] * factor
        own_mask = None if mask is None else mask[at[0]]
        shares, totals = _unnormalized_weights(asking, keys[at], own_mask)
        np.divide(values[at] @ shares, totals, out=output[at])
        per_share = grad[at] / totals
        grad_values[at] = per_share @ shares.mT
        grad_scores = values[at].mT @ per_share
        # The mean is of these very numbers, so it cancels exactly where one key has all the weight.
        grad_scores -= np.einsum("...kq,...kq->...q", grad_scores, shares)[..., None, :] / totals
        grad_scores *= shares
        _fill_masked(grad_scores, own_mask, 0, -2)
        np.multiply(keys[at] @ grad_scores, factor, out=grad_queries[at])
        grad_keys[at] = asking @ grad_scores.mT
    _fill_masked(grad_keys, mask, 0, -1)
    _fill_masked(grad_values, mask, 0, -1)
    return output, grad_queries, grad_keys, grad_values


def with_heads(x: Array) -> Array:
    return x if x.ndim == 4 else x[:, None]


def join_heads(x: Array) -> Array:
    """`x` with its heads and their features on one axis."""
    return x.reshape(*x.shape[:-3], x.shape[-3] * x.shape[-2], x.shape[-1])


def project_to_heads(x: Array, weights: Array) -> Array:
    """Project `x`, of shape `(batch, inputs, steps)`, to each head's features."""
    return np.reshape(join_heads(weights) @ x, (len(x), *weights.shape[:2], x.shape[-1]))
