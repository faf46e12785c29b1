"""The gradients of gated recurrent units."""

import numpy as np

from ...values.types import Array
from ..nn.layers import as_matrix, outer_sum
from ..numerics.accurate_sums import accurate_sum
from ..numerics.precision import in_float32
from ..rnn.gru import gru_cell, trace


@in_float32
@np.errstate(under="ignore")
def gru_bp(
    x: Array,
    initial_h: Array,
    weights: Array,
    recurrent_weights: Array,
    bias: Array,
    grad_output: Array,
) -> tuple[Array, Array, Array, Array, Array]:
    gates, recalled, h = trace(x, initial_h, weights, recurrent_weights, bias)
    # The two matrix products differ only in the candidate's part, which the reset gate scales.
    grad_sums, grad_recurrent = np.empty((2, *recalled.shape[:2], len(bias)), x.dtype)
    grad_h = np.zeros_like(initial_h)
    for step in reversed(range(len(x))):
        reset, update, candidate = gates[:, step]
        grad_h = grad_h + grad_output[step]
        renewed = grad_h * (1 - update)
        by_candidate = renewed * (1 - candidate * candidate)
        by_recalled = by_candidate * reset
        by_reset = by_recalled * recalled[step] * (1 - reset)
        by_update = renewed * update * (h[step] - candidate)
        np.concatenate([by_reset, by_update, by_candidate], 1, grad_sums[step])
        np.concatenate([by_reset, by_update, by_recalled], 1, grad_recurrent[step])
        grad_h = grad_h * update + grad_recurrent[step] @ recurrent_weights.T
    grad_rows = as_matrix(grad_sums)
    return (
        (grad_rows @ weights.T).reshape(x.shape),
        grad_h,
        outer_sum(as_matrix(x), grad_rows),
        outer_sum(as_matrix(h[:-1]), as_matrix(grad_recurrent)),
        accurate_sum(grad_rows, 0),
    )


@in_float32
def gru_cell_bp(
    x: Array,
    previous_h: Array,
    gate_weights: Array,
    candidate_weights: Array,
    gate_bias: Array,
    candidate_bias: Array,
    grad_reset_gate: Array,
    grad_update_gate: Array,
    grad_candidate: Array,
    grad_h: Array,
) -> tuple[Array, Array, Array, Array, Array, Array]:
    reset, update, candidate, _ = gru_cell(
        x, previous_h, gate_weights, candidate_weights, gate_bias, candidate_bias
    )
    features = x.shape[1]
    by_candidate = (grad_candidate + grad_h * (1 - update)) * (1 - candidate * candidate)
    to_x, to_reset_h = np.hsplit(by_candidate @ candidate_weights.T, [features])
    by_reset = (grad_reset_gate + to_reset_h * previous_h) * reset * (1 - reset)
    by_update = (grad_update_gate + grad_h * (previous_h - candidate)) * update * (1 - update)
    by_gates = np.hstack([by_reset, by_update])
    more_to_x, to_h = np.hsplit(by_gates @ gate_weights.T, [features])
    return (
        to_x + more_to_x,
        to_h + to_reset_h * reset + grad_h * update,
        outer_sum(np.hstack([x, previous_h]), by_gates),
        outer_sum(np.hstack([x, reset * previous_h]), by_candidate),
        accurate_sum(by_gates, 0),
        accurate_sum(by_candidate, 0),
    )
