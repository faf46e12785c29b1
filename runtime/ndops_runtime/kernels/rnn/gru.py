"""Gated recurrent units."""

from typing import Any

import numpy as np

from ...ir.variable import Variable
from ...values.types import Array
from ..nn.layers import as_matrix
from ..numerics.precision import in_float32
from .gate_activations import sigmoid
from .lstm_step import by_gate
from .step_definitions import (
    IN_A_LOOP,
    Looping,
    gru_step,
)


@np.errstate(under="ignore")
def trace(
    x: Array, initial_h: Array, weights: Array, recurrent_weights: Array, bias: Array
) -> tuple[Array, Array, Array]:
    """Give every step's gates, what it recalls, and its output.

    The gates are the reset gate, the update gate and the candidate, [3, time, batch, units]. A step
    recalls the previous output's part of the candidate, which the reset gate then scales. The
    outputs begin with the initial one, so they have one more step.
    """
    steps, state = len(x), initial_h.shape
    # One product for each gate keeps a step's gates contiguous, which NumPy needs for speed.
    gates = as_matrix(x) @ np.ascontiguousarray(by_gate(weights, 3))
    gates += by_gate(bias, 3)[:, None]
    gates = gates.reshape(3, steps, *state)
    recurrent_weights = np.ascontiguousarray(by_gate(recurrent_weights, 3))
    recalled, h = (np.empty((count, *state), x.dtype) for count in (steps, steps + 1))
    h[0] = initial_h
    for step in range(steps):
        recurrent = h[step] @ recurrent_weights
        recalled[step] = recurrent[2]
        reset, update = sigmoid(gates[:2, step] + recurrent[:2], gates[:2, step])
        candidate = np.tanh(gates[2, step] + reset * recurrent[2], out=gates[2, step])
        np.add(candidate, update * (h[step] - candidate), out=h[step + 1])
    return gates, recalled, h


@in_float32
def gru(x: Array, initial_h: Array, weights: Array, recurrent_weights: Array, bias: Array) -> Array:
    *_, h = trace(x, initial_h, weights, recurrent_weights, bias)
    return h[1:]


@in_float32
def gru_cell(
    x: Array,
    previous_h: Array,
    gate_weights: Array,
    candidate_weights: Array,
    gate_bias: Array,
    candidate_bias: Array,
) -> tuple[Array, Array, Array, Array]:
    gates = sigmoid(np.hstack([x, previous_h]) @ gate_weights + gate_bias)
    reset, update = np.hsplit(gates, 2)
    candidate = np.tanh(np.hstack([x, reset * previous_h]) @ candidate_weights + candidate_bias)
    return reset, update, candidate, candidate + update * (previous_h - candidate)


def gru_definition(looping: Looping = IN_A_LOOP, **given: Any) -> Variable:
    sums = given["x"] @ given["weights"] + given["bias"]
    return looping.scan(gru_step(given["recurrent_weights"]), [sums], [given["initial_h"]])[0]
