"""The gradients of simple recurrent units."""

import numpy as np

from ...values.specs import Shape, TensorSpec
from ...values.types import Array
from ..precision import in_float32
from ..rnn.shapes import Shaped, dims, fitted, times
from ..rnn.sru import bidirectional_sru_specs, sru_specs
from ..rnn.sru_scan import bidirectional_scan, forward_scan, half_reversed, masked


@in_float32
def sru_bp(
    x: Array,
    weights: Array,
    bias: Array,
    initial_c: Array,
    c: Array,
    grad_c: Array,
    grad_h: Array,
    mask: Array | None,
) -> tuple[Array, Array, Array, Array]:
    sru_bp_specs(x, weights, bias, initial_c, c, grad_c, grad_h, mask)
    scan = forward_scan(x, weights, bias, initial_c, mask)
    grads = scan.run_back(
        *(np.moveaxis(array, 2, 0) if array.ndim == 3 else array for array in (c, grad_c, grad_h))
    )
    by_sums = grads.sums.transpose(2, 0, 3, 1).reshape(len(x), len(weights), x.shape[2])
    grad_x = weights.T @ by_sums + grads.x.transpose(1, 2, 0)
    return (
        grad_x if mask is None else grad_x * mask[..., None],
        by_sums @ scan.x.swapaxes(0, 1),
        grads.bias[None],
        grads.initial_c,
    )


def sru_bp_specs(
    x: Shaped,
    weights: Shaped,
    bias: Shaped,
    initial_c: Shaped,
    c: Shaped,
    grad_c: Shaped,
    grad_h: Shaped,
    mask: Shaped | None,
) -> list[TensorSpec]:
    if bias.shape is not None and len(bias.shape) == 2:
        bias = TensorSpec(fitted(bias, (1, None), "bias")[1:], bias.dtype)
    batch, features, steps = dims(sru_specs(x, weights, bias, initial_c, mask)[0], 3, "x")
    sequence, state = (batch, features, steps), (batch, features)
    _check_incoming(c, grad_c, grad_h, sequence, state)
    shapes = sequence, (batch, times(3, features), features), (1, times(2, features)), state
    return [TensorSpec(shape, x.dtype) for shape in shapes]


@in_float32
def bidirectional_sru_bp(
    x: Array,
    weights: Array,
    bias: Array,
    initial_c: Array,
    c: Array,
    grad_c: Array,
    grad_h: Array,
    mask: Array | None,
) -> tuple[Array, Array, Array, Array]:
    bidirectional_sru_bp_specs(x, weights, bias, initial_c, c, grad_c, grad_h, mask)
    scan = bidirectional_scan(x, weights, bias, initial_c, mask)
    grads = scan.run_back(
        *(half_reversed(array) if array.ndim == 3 else array for array in (c, grad_c, grad_h))
    )
    by_sums = np.moveaxis(half_reversed(grads.sums), 0, 3).reshape(*x.shape[:2], weights.shape[1])
    return (
        masked(by_sums @ weights.T + half_reversed(grads.x), mask),
        masked(x, mask).swapaxes(1, 2) @ by_sums,
        grads.bias,
        grads.initial_c,
    )


def bidirectional_sru_bp_specs(
    x: Shaped,
    weights: Shaped,
    bias: Shaped,
    initial_c: Shaped,
    c: Shaped,
    grad_c: Shaped,
    grad_h: Shaped,
    mask: Shaped | None,
) -> list[TensorSpec]:
    sequence = dims(bidirectional_sru_specs(x, weights, bias, initial_c, mask)[0], 3, "x")
    steps, batch, features = sequence
    state = batch, features
    _check_incoming(c, grad_c, grad_h, sequence, state)
    shapes = sequence, (steps, features, times(3, features)), (times(2, features),), state
    return [TensorSpec(shape, x.dtype) for shape in shapes]


def _check_incoming(
    c: Shaped, grad_c: Shaped, grad_h: Shaped, sequence: Shape, state: Shape
) -> None:
    fitted(c, sequence, "c")
    fitted(grad_c, sequence if len(grad_c.shape or ()) == 3 else state, "grad_c")
    fitted(grad_h, sequence, "grad_h")
