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
from .....kernels.rnn.step_definitions import lstm_gates as lstm_gates
from .....kernels.rnn.step_definitions import reorder_gates as reorder_gates
from .....ops.catalogue import catalogue
from .....ops.op import Op
from ....conversion import loops
from . import onnx
from .windows import to_layout


def has_usual_cell(op: Op) -> bool:
    return cell_of(op.arguments) == Cell()


def layer(op: Op, units: int, lengths: Variable | None) -> Any:
    given = op.arguments
    names = [one.name for one in activations_of(given)]
    constants = [one[1:][: len(CONSTANTS[one.name])] for one in activations_of(given)]
    alphas, betas = ([own[at] for own in constants if len(own) > at] for at in range(2))
    flags = {name: True for name in ("linear_before_reset", "input_forget") if given[name]}
    inputs = [given[name] for name in ("x", "weights", "recurrent_weights", "bias")]
    inputs += [lengths, given["initial_h"]]
    inputs += [given["initial_c"], given["peepholes"]] if given["cell"] == "lstm" else []
    results = {"simple": onnx.RNN, "gru": onnx.GRU, "lstm": onnx.LSTM}[given["cell"]](
        *inputs,
        hidden_size=units,
        direction=given["direction"],
        activations=given["activations"] and [name.title().replace("_", "") for name in names],
        activation_alpha=alphas or None,
        activation_beta=betas or None,
        clip=None if given["clip"] == np.inf else given["clip"],
        **flags,
    )
    return results[: 2 + given["return_last_c"]]


def _scan(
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
    return _scan(cell, x, [initial_h, initial_c], (0, 1), 2)


def lstm_block(
    x: Variable,
    initial_c: Variable,
    initial_h: Variable,
    max_steps: Variable | None,
    data_format: str,
    **layer: Any,
) -> list[Variable]:
    cell = functools.partial(catalogue.rnn.lstm_block_cell, **layer)
    outputs = _scan(cell, to_layout(x, data_format, "TNS"), [initial_c, initial_h], (1, 6), 7)
    if max_steps is not None:
        outputs = zero_from_step(max_steps, outputs, "TNS")
    return [to_layout(output, "TNS", data_format) for output in outputs]


def sru(
    x: Variable, weights: Variable, bias: Variable, initial_c: Variable, mask: Variable | None
) -> list[Variable]:
    steps = to_layout(x, "NST", "TNS")
    cell = functools.partial(catalogue.rnn.sru_cell, weights=weights.T, bias=bias)
    outputs = _scan(cell, steps if mask is None else steps * mask, [initial_c], (1,), 2)
    return [to_layout(output, "TNS", "NST") for output in outputs]
