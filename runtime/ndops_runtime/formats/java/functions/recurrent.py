"""Recurrent layers, step by step. Java cannot load lstm_layer, nor the simple ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from ....core import flow
from ....core.op import Op
from ....core.stock import stock
from ....core.variable import Variable
from ....kernels.rnn.gate_activations import Activation
from ....kernels.rnn.lstm_step import Cell, CellOptions, cell_of
from ....kernels.rnn.lstm_variants import zeroed_from
from ....values.specs import TensorSpec
from ...importing import tools
from .indexing import counted

Step = Callable[[Sequence[Variable], Sequence[Variable]], Sequence[Variable]]
"""From a step's inputs and the states to the next states, of which the first is its output."""
_UNROLLED = 32
"""A longer sequence gets a loop, unless it is trained: Java has no gradient for loops."""


def _scan(
    step: Step, sequences: Sequence[Variable], states: Sequence[Variable], is_trained: bool
) -> tuple[Variable, Sequence[Variable]]:
    """The outputs of all steps, and the last states."""
    count = tools.sizes_of(sequences[0])[0]
    if isinstance(count, int) and count > 0 and (is_trained or count <= _UNROLLED):
        outputs = []
        for sequence in sequences:
            sequence.spec = TensorSpec((count, *(sequence.shape or ())[1:]), sequence.dtype)
        for inputs in zip(*map(stock.base.unstack, sequences), strict=True):
            states = step(inputs, states)
            outputs.append(states[0])
        return stock.base.stack(outputs), states

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        at, so_far, *before = variables
        after = step([stock.base.gather(sequence, at) for sequence in sequences], before)
        return [at < count, at + 1, stock.base.concat([so_far, after[0][None]]), *after]

    # Java has no lists in a file and mishandles empty arrays, so the outputs follow a spare row.
    initial = [tools.tensor(0, np.int64), states[0][None], *states]
    _, rows, *last = flow.loose_loop(tools.program(), initial, trip).outputs
    return rows[1:], last


def _in_order(
    step: Step,
    sums: Variable,
    states: Sequence[Variable],
    lengths: Variable | None,
    *,
    is_backward: bool,
    is_trained: bool,
) -> tuple[Variable, Sequence[Variable]]:
    """Steps past a sequence's length keep its states, and give zeros."""

    def guarded(inputs: Sequence[Variable], before: Sequence[Variable]) -> Sequence[Variable]:
        pairs = zip(step(inputs[:1], before), before, strict=True)
        return [stock.base.select(inputs[1], new, old) for new, old in pairs]

    sequences = [sums]
    if lengths is not None:
        times = counted(tools.sizes_of(sums)[0])
        sequences.append(times[:, None, None] < stock.base.reshape(lengths, (-1, 1)))
    ordered = [stock.base.reverse(x, 0) if is_backward else x for x in sequences]
    output, last = _scan(step if lengths is None else guarded, ordered, states, is_trained)
    output = stock.base.reverse(output, 0) if is_backward else output
    return (output if lengths is None else stock.base.select(sequences[1], output, 0)), last


def _activated(activation: Activation, x: Variable) -> Variable:
    name, alpha, beta = activation
    forms: dict[str, Callable[[], Variable]] = {
        "tanh": lambda: stock.math.tanh(x),
        "affine": lambda: alpha * x + beta,
        "leaky_relu": lambda: stock.nn.leaky_relu(x, alpha=alpha),
        "thresholded_relu": lambda: stock.nn.thresholded_relu(x, threshold=alpha),
        "scaled_tanh": lambda: alpha * stock.math.tanh(beta * x),
        "elu": lambda: stock.nn.elu(x, alpha=alpha),
    }
    return forms.get(name, lambda: getattr(stock.nn, name)(x))()


def _lstm_step(cell: Cell, recurrent_weights: Variable, peepholes: Variable | None) -> Step:
    to_gates = None if peepholes is None else stock.base.split(peepholes, 3)

    def gate(sums: Variable, c: Variable, at: int) -> Variable:
        return _activated(cell.gate, sums if to_gates is None else sums + c * to_gates[at])

    def step(inputs: Sequence[Variable], states: Sequence[Variable]) -> Sequence[Variable]:
        h, c = states
        write, forget, candidate, show = stock.base.split(inputs[0] + h @ recurrent_weights, 4, -1)
        c = gate(forget, c, 1) * c + gate(write, c, 0) * _activated(cell.candidate, candidate)
        c = stock.math.clip_by_value(c, -cell.clip, cell.clip) if cell.clip else c
        return gate(show, c, 2) * _activated(cell.output, c), c

    return step


def _biased(sums: Variable, bias: Variable | None) -> Variable:
    return sums if bias is None else sums + bias


def _zero_state(sums: Variable, recurrent_weights: Variable) -> Variable:
    return stock.base.zeros_like(sums[0, :, :1] * recurrent_weights[:, 0])


def lstm_layer_cell(op: Op) -> Sequence[Variable]:
    given = op.arguments
    cell = cell_of(cast(CellOptions, given))
    step = _lstm_step(cell, given["recurrent_weights"], given["peepholes"])
    sums = _biased(given["x"] @ given["weights"], given["bias"])
    return step([sums], [given["previous_h"], given["previous_c"]])


def _lstm_direction(
    given: dict[str, Any], x: Variable, side: int, is_trained: bool
) -> list[Variable]:
    """The output, the last h and the last c."""
    names = "weights", "recurrent_weights", "bias", "peepholes", "initial_h", "initial_c"
    is_shared = given["direction"].startswith("bidirectional")
    weights, recurrent_weights, bias, peepholes, *initial = (
        given[name][side] if is_shared and given[name] is not None else given[name]
        for name in names
    )
    sums, lengths = _biased(x @ weights, bias), given["sequence_lengths"]
    zeros = _zero_state(sums, recurrent_weights)
    is_backward = bool(side) or given["direction"] == "backward"
    if lengths is not None and is_backward and not is_shared:
        # Alone, the backward direction reads the last steps of x.
        sums, is_backward = stock.base.reverse(sums, 0), False
    output, last = _in_order(
        _lstm_step(cell_of(cast(CellOptions, given)), recurrent_weights, peepholes),
        sums,
        [zeros if state is None else state for state in initial],
        lengths,
        is_backward=is_backward,
        is_trained=is_trained,
    )
    if lengths is None:
        return [output, *last]
    has_run = stock.base.reshape(lengths, (-1, 1)) > 0
    output = stock.base.reverse(output, 0) if given["direction"] == "backward" else output
    return [output, *(stock.base.select(has_run, state, 0) for state in last)]


def lstm_layer(op: Op, is_trained: bool) -> list[Variable]:
    given = op.arguments
    layout, direction = given["data_format"].replace("2", ""), given["direction"]
    x = stock.base.permute(given["x"], [layout.index(letter) for letter in "TNS"])
    sides = range(2 if direction.startswith("bidirectional") else 1)
    outputs, *states = zip(
        *(_lstm_direction(given, x, side, is_trained) for side in sides), strict=True
    )
    if direction == "bidirectional_stack":
        output = stock.base.stack(outputs, axis=1)
    else:
        is_joined = direction == "bidirectional_concat"
        output = stock.base.concat(outputs, 2) if is_joined else sum(outputs[1:], outputs[0])
        output = stock.base.permute(output, ["TNS".index(letter) for letter in layout])
    results = [output, *(stock.base.stack(last) if len(last) > 1 else last[0] for last in states)]
    flags = "return_sequence", "return_last_h", "return_last_c"
    return [result for result, flag in zip(results, flags, strict=True) if given[flag]]


def gru(
    x: Variable,
    initial_h: Variable,
    weights: Variable,
    recurrent_weights: Variable,
    bias: Variable,
    is_trained: bool = True,
) -> Variable:
    def step(inputs: Sequence[Variable], states: Sequence[Variable]) -> Sequence[Variable]:
        own, recalled = (
            stock.base.split(sums, 3, 1) for sums in (inputs[0], states[0] @ recurrent_weights)
        )
        reset, update = (stock.nn.sigmoid(own[at] + recalled[at]) for at in range(2))
        candidate = stock.math.tanh(own[2] + reset * recalled[2])
        return [candidate + update * (states[0] - candidate)]

    return _scan(step, [x @ weights + bias], [initial_h], is_trained)[0]


def simple_rnn(op: Op, is_trained: bool) -> list[Variable]:
    given = op.arguments
    order = [0, 1, 2] if given.get("time_major", True) else [1, 0, 2]
    recurrent_weights, h = given["recurrent_weights"], given["initial_h"]
    first_bias, second_bias = stock.base.split(given["bias"], 2)
    sums = stock.base.permute(given["x"], order) @ given["weights"] + (first_bias + second_bias)
    output, last = _in_order(
        lambda inputs, states: [stock.math.tanh(inputs[0] + states[0] @ recurrent_weights)],
        sums,
        [_zero_state(sums, recurrent_weights) if h is None else h],
        given["sequence_lengths"],
        is_backward=False,
        is_trained=is_trained,
    )
    return [stock.base.permute(output, order), *last]


def lstm_block(op: Op) -> list[Variable]:
    outputs = op.replace(max_steps=None).output_variables()
    return zeroed_from(op.arguments["max_steps"], outputs, op.arguments["data_format"])
