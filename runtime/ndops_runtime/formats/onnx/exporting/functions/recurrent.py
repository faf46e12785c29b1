"""Recurrent layers: ONNX's own where they compute the same, and else their cells in a loop."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....kernels.rnn.lstm_step import Cell, cell_of
from .....kernels.rnn.lstm_variants import zero_from_step
from .....kernels.rnn.recurrent_layer import CONSTANTS, activations_of
from .....kernels.rnn.step_definitions import lstm_gates, reorder_gates
from .....ops.catalogue import catalogue
from .....ops.op import Op
from ....conversion import loops, tools
from . import onnx
from .windows import moved

gates = lstm_gates
_LSTM_GATES, _PEEPHOLES, _GRU_GATES = (0, 3, 1, 2), (0, 2, 1), (1, 0, 2)
"""For each of ONNX's gates, its position among ndops'."""


def _units(recurrent_weights: Variable, axis: int = -2) -> int:
    """A layer that onnxruntime cannot run is exported by its definition."""
    size: int = tools.known(catalogue.base.size_at(recurrent_weights, axis))
    tools.require(
        size and recurrent_weights.dtype != np.float64, "it has known units, and no float64"
    )
    return size


def _within(lengths: Variable | None, x: Variable) -> Any:
    """onnxruntime refuses a length that the sequences do not have."""
    if lengths is None:
        return None
    return onnx.Clip(tools.vector([lengths]), 0, catalogue.base.size_at(x, 0))


def _with_zeros(bias: Variable) -> Variable:
    """ONNX has a second bias, for the recurrent weights."""
    return catalogue.base.concat([bias, catalogue.base.zeros_like(bias)], -1)


def lstm_layer(op: Op) -> list[Variable]:
    given = op.arguments
    units, direction = _units(given["recurrent_weights"]), given["direction"]
    tools.require(cell_of(given) == Cell(), "it has the usual activations")
    is_both, layout = direction.startswith("bidirectional"), given["data_format"].replace("2", "")

    def per_side(name: str, order: Sequence[int] = ()) -> Any:
        value = given[name] if is_both or given[name] is None else given[name][None]
        return reorder_gates(value, order) if order and value is not None else value

    def in_reading_order(steps: Variable) -> Variable:
        """Alone, the backward direction starts at the last step, whatever the lengths."""
        return catalogue.base.reverse(steps, 0) if direction == "backward" else steps

    x, lengths = moved(given["x"], layout, "TNS"), given["sequence_lengths"]
    bias = per_side("bias", _LSTM_GATES)
    output, *states = onnx.LSTM(
        in_reading_order(x),
        per_side("weights", _LSTM_GATES).transpose(0, 2, 1),
        per_side("recurrent_weights", _LSTM_GATES).transpose(0, 2, 1),
        None if bias is None else _with_zeros(bias),
        _within(lengths, x),
        per_side("initial_h"),
        per_side("initial_c"),
        per_side("peepholes", _PEEPHOLES),
        hidden_size=units,
        direction="bidirectional" if is_both else "forward",
    )
    if direction != "bidirectional_stack":
        sides = [output[:, side] for side in range(1 + is_both)]
        is_joined = direction == "bidirectional_concat"
        output = catalogue.base.concat(sides, 2) if is_joined else catalogue.math.merge_add(sides)
        output = moved(in_reading_order(output), "TNS", layout)
    results = [output, *(state if is_both else state[0] for state in states)]
    flags = "return_sequence", "return_last_h", "return_last_c"
    return [result for result, flag in zip(results, flags, strict=True) if given[flag]]


def gru(
    x: Variable, initial_h: Variable, weights: Variable, recurrent_weights: Variable, bias: Variable
) -> Any:
    units = _units(recurrent_weights)
    own, recalled, shifts = (
        reorder_gates(one, _GRU_GATES) for one in (weights, recurrent_weights, bias)
    )
    inputs = x, own.T[None], recalled.T[None], _with_zeros(shifts)[None], None, initial_h[None]
    return onnx.GRU(*inputs, hidden_size=units, linear_before_reset=True)[0][:, 0]


def layer(op: Op) -> Any:
    given = op.arguments
    names = [one.name for one in activations_of(given)]
    constants = [one[1:][: len(CONSTANTS[one.name])] for one in activations_of(given)]
    alphas, betas = ([own[at] for own in constants if len(own) > at] for at in range(2))
    flags = {name: True for name in ("linear_before_reset", "input_forget") if given[name]}
    lengths = _within(given["sequence_lengths"], given["x"])
    inputs = [given[name] for name in ("x", "weights", "recurrent_weights", "bias")]
    inputs += [lengths, given["initial_h"]]
    inputs += [given["initial_c"], given["peepholes"]] if given["cell"] == "lstm" else []
    results = {"simple": onnx.RNN, "gru": onnx.GRU, "lstm": onnx.LSTM}[given["cell"]](
        *inputs,
        hidden_size=_units(given["recurrent_weights"], -1),
        direction=given["direction"],
        activations=given["activations"] and [name.title().replace("_", "") for name in names],
        activation_alpha=alphas or None,
        activation_beta=betas or None,
        clip=None if given["clip"] == np.inf else given["clip"],
        **flags,
    )
    return results[: 2 + given["return_last_c"]]


def plain_both_ways(op: Op) -> list[Variable]:
    """Both outputs, and then both last states."""
    given = op.arguments
    is_time_major, lengths = given.get("time_major", True), given["sequence_lengths"]
    time = 0 if is_time_major else 1

    def run(side: str, x: Variable) -> Any:
        names = "weights", "recurrent_weights", "bias", "initial_h"
        own = {name: given[f"{side}_{name}"] for name in names}
        return catalogue.rnn.dynamic_rnn(
            x, **own, sequence_lengths=lengths, time_major=is_time_major
        )

    def turned(x: Variable) -> Variable:
        if lengths is None:
            return catalogue.base.reverse(x, time)
        ends = catalogue.math.minimum(
            tools.tensor(lengths, np.int64), catalogue.base.size_at(x, time)
        )
        return catalogue.base.reverse_sequence(x, ends, seq_axis=time, batch_axis=1 - time)

    onward, back = run("forward", given["x"]), run("backward", turned(given["x"]))
    return [onward[0], turned(back[0]), onward[1], back[1]]


def _scanned(
    cell: Callable[..., Sequence[Variable]],
    x: Variable,
    initial: Sequence[Variable],
    carried: Sequence[int],
    count: int,
) -> list[Variable]:
    """Each of the cell's `count` outputs over time. Those at `carried` are its next states."""

    def step(at: Variable, states: Sequence[Variable]) -> Sequence[Variable]:
        outputs = cell(catalogue.base.gather(x, at), *states)
        return [*(outputs[position] for position in carried), *outputs]

    return loops.counted_loop(catalogue.base.size_at(x, 0), initial, step, count)[len(initial) :]


def lstm(x: Variable, initial_h: Variable, initial_c: Variable, **layer: Any) -> list[Variable]:
    cell = functools.partial(catalogue.rnn.lstm_cell, **layer)
    return _scanned(cell, x, [initial_h, initial_c], (0, 1), 2)


def lstm_block(
    x: Variable,
    initial_c: Variable,
    initial_h: Variable,
    max_steps: Variable | None,
    data_format: str,
    **layer: Any,
) -> list[Variable]:
    cell = functools.partial(catalogue.rnn.lstm_block_cell, **layer)
    outputs = _scanned(cell, moved(x, data_format, "TNS"), [initial_c, initial_h], (1, 6), 7)
    if max_steps is not None:
        outputs = zero_from_step(max_steps, outputs, "TNS")
    return [moved(output, "TNS", data_format) for output in outputs]


def sru(
    x: Variable, weights: Variable, bias: Variable, initial_c: Variable, mask: Variable | None
) -> list[Variable]:
    steps = moved(x, "NST", "TNS")
    cell = functools.partial(catalogue.rnn.sru_cell, weights=weights.T, bias=bias)
    outputs = _scanned(cell, steps if mask is None else steps * mask, [initial_c], (1,), 2)
    return [moved(output, "TNS", "NST") for output in outputs]
