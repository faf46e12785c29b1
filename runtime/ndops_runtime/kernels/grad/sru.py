"""The gradients of simple recurrent units."""

import numpy as np

from ...values.types import Array
from ..numerics.precision import in_float32
from ..rnn.sru_scan import apply_mask, bidirectional_scan, forward_scan, reverse_second_half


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
    scan = bidirectional_scan(x, weights, bias, initial_c, mask)
    grads = scan.run_back(
        *(reverse_second_half(array) if array.ndim == 3 else array for array in (c, grad_c, grad_h))
    )
    by_sums = np.moveaxis(reverse_second_half(grads.sums), 0, 3).reshape(
        *x.shape[:2], weights.shape[1]
    )
    return (
        apply_mask(by_sums @ weights.T + reverse_second_half(grads.x), mask),
        apply_mask(x, mask).swapaxes(1, 2) @ by_sums,
        grads.bias,
        grads.initial_c,
    )
