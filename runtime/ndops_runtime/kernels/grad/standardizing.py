"""The gradients of standard scores and of layer normalisation."""

from typing import Any

import numpy as np

from ...signature.slots import Slots
from ...values.specs import sorted_axes
from ...values.types import Array
from ..nn import standardizing as forward
from ..nn.channels import by_channel, channel_sums
from ..nn.layers import as_matrix
from ..numerics.axes import as_rows, from_rows
from ..numerics.blocks import row_blocks
from ..numerics.precision import in_float32


def _scores_and_gradient(
    x: Array, grad: Array, axis: tuple[int, ...], epsilon: float = 0.0
) -> tuple[Array, Array]:
    """Return the standard scores of `x`, and the gradient of `x` if theirs is `grad`."""
    axes = sorted_axes(axis, x.ndim)
    moved = as_rows(x, axes)
    rows, grads = as_matrix(moved), as_matrix(as_rows(grad, axes))
    scores, result = np.empty(rows.shape, x.dtype), np.empty(rows.shape, x.dtype)
    for block in row_blocks(rows):
        own, given, out = scores[block], grads[block], result[block]
        factors = forward.standardize_to(own, rows[block], epsilon)
        np.multiply(own, -forward.mean_products(own, given), out=out)
        out += given
        out -= forward.row_means(given)
        out *= factors
    return (
        from_rows(scores.reshape(moved.shape), x.shape, axes),
        from_rows(result.reshape(moved.shape), x.shape, axes),
    )


@in_float32
def standardize_bp(x: Array, grad_output: Array, axis: tuple[int, ...]) -> Array:
    return _scores_and_gradient(x, grad_output, axis)[1]


@in_float32
def layer_norm_bp(
    x: Array,
    gain: Array,
    bias: Array | None,
    grad_output: Array,
    axis: tuple[int, ...],
    channels_first: bool,
    epsilon: float = 0.0,
) -> tuple[Array, Array, Array | None]:
    grad_scores = grad_output * by_channel(gain, x, channels_first)
    scores, grad_x = _scores_and_gradient(x, grad_scores, axis, epsilon)
    scores *= grad_output
    grad_bias = None if bias is None else channel_sums(grad_output, channels_first)
    return grad_x, channel_sums(scores, channels_first), grad_bias


def layer_norm_bp_decode(slots: Slots) -> dict[str, Any]:
    at = 3 if len(slots.inputs) > 3 else 2
    arguments = forward.layer_norm_decode(slots._replace(inputs=slots.inputs[:at]))
    return {**arguments, "grad_output": slots.get("inputs", at)}


layer_norm_bp_encode = forward.layer_norm_encode
