"""The gradients of gated recurrent units."""

import numpy as np

from ...values.specs import TensorSpec, same_shape
from ...values.types import Array
from ..nn.layers import outer_sum
from ..precision import in_float32
from ..rnn.gru import gru_cell, gru_cell_specs, gru_specs, trace
from ..rnn.lstm_scan import rows
from ..rnn.shapes import Shaped
from ..summing import summed

_CELL_OUTPUTS = ("reset_gate", "update_gate", "candidate", "h")


@in_float32
def gru_bp(
    x: Array,
    initial_h: Array,
    weights: Array,
    recurrent_weights: Array,
    bias: Array,
    grad_output: Array,
) -> tuple[Array, Array, Array, Array, Array]:
    gates, recalled, h = trace(x, initial_h, weights, recurrent_weights, bias)
    same_shape(grad_output.shape, recalled.shape, "grad_output")
    # The two matrix products differ only in the candidate's part, which the reset gate scales.
    grad_sums, grad_recurrent = np.empty((2, *recalled.shape[:2], len(bias)), x.dtype)
    grad_h = np.zeros_like(initial_h)
    with np.errstate(under="ignore"):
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
        grad_rows = rows(grad_sums)
        return (
            (grad_rows @ weights.T).reshape(x.shape),
            grad_h,
            outer_sum(rows(x), grad_rows),
            outer_sum(rows(h[:-1]), rows(grad_recurrent)),
            summed(grad_rows, 0),
        )


def gru_bp_specs(
    x: TensorSpec,
    initial_h: TensorSpec,
    weights: TensorSpec,
    recurrent_weights: TensorSpec,
    bias: TensorSpec,
    grad_output: TensorSpec,
) -> list[TensorSpec]:
    inputs = x, initial_h, weights, recurrent_weights, bias
    same_shape(grad_output.shape, gru_specs(*inputs).shape, "grad_output")
    return [TensorSpec(*spec) for spec in inputs]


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
    reset, update, candidate, h = gru_cell(
        x, previous_h, gate_weights, candidate_weights, gate_bias, candidate_bias
    )
    _check_incoming(h, grad_reset_gate, grad_update_gate, grad_candidate, grad_h)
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
        summed(by_gates, 0),
        summed(by_candidate, 0),
    )


def gru_cell_bp_specs(
    x: TensorSpec,
    previous_h: TensorSpec,
    gate_weights: TensorSpec,
    candidate_weights: TensorSpec,
    gate_bias: TensorSpec,
    candidate_bias: TensorSpec,
    grad_reset_gate: TensorSpec,
    grad_update_gate: TensorSpec,
    grad_candidate: TensorSpec,
    grad_h: TensorSpec,
) -> list[TensorSpec]:
    inputs = x, previous_h, gate_weights, candidate_weights, gate_bias, candidate_bias
    _check_incoming(
        gru_cell_specs(*inputs)[0], grad_reset_gate, grad_update_gate, grad_candidate, grad_h
    )
    return [TensorSpec(*spec) for spec in inputs]


def _check_incoming(h: Shaped, *grads: Shaped) -> None:
    for name, grad in zip(_CELL_OUTPUTS, grads, strict=True):
        same_shape(grad.shape, h.shape, f"grad_{name}")
