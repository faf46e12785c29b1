"""Simple recurrent units."""

import numpy as np

from ...values.types import Array
from ..nn.activations import sigmoid
from ..numerics.blocks import row_blocks
from ..numerics.precision import in_float32
from .sru_scan import bidirectional_scan, forward_scan, reverse_second_half


@in_float32
def sru_cell(x: Array, previous_c: Array, weights: Array, bias: Array) -> tuple[Array, Array]:
    sums, features = x @ weights, x.shape[1]
    h, c = np.empty_like(x), np.empty_like(x)
    for rows in row_blocks(sums):
        gates = sigmoid(sums[rows, features:] + bias)
        forget, reset = gates[:, :features], gates[:, features:]
        np.add(forget * previous_c[rows], (1 - forget) * sums[rows, :features], out=c[rows])
        np.add(x[rows], reset * (np.tanh(c[rows]) - x[rows]), out=h[rows])
    return h, c


@in_float32
def sru(
    x: Array, weights: Array, bias: Array, initial_c: Array, mask: Array | None
) -> tuple[Array, Array]:
    h, c = forward_scan(x, weights, bias, initial_c, mask).run()
    return h.transpose(1, 2, 0), c.transpose(1, 2, 0)


@in_float32
def bidirectional_sru(
    x: Array, weights: Array, bias: Array, initial_c: Array, mask: Array | None
) -> tuple[Array, Array]:
    h, c = bidirectional_scan(x, weights, bias, initial_c, mask).run()
    return reverse_second_half(h), reverse_second_half(c)
