"""An LSTM with quantised weights, which also rounds its input and each previous output."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ..arguments.sizes import sizes_of
from . import recurrent_layer
from .step_definitions import IN_A_LOOP, Looping, Step, Variables

_OF_AN_LSTM = {"cell": "lstm", "return_last_c": True}


def _round_to_256_levels(x: Variable) -> Variable:
    return catalogue.nn.dequantize_linear(*catalogue.nn.dynamic_quantize_linear(x))


def _step_numbers(x: Variable) -> Variable:
    (numbers,) = x.program.apply(catalogue.ops.Range(0, sizes_of(x)[0], dtype=np.int64))
    return numbers[:, None, None]


def _dequantize(levels: Variable, scale: Variable, zero_point: Variable) -> Variable:
    """The weights as floats, in the layout of `recurrent_layer`."""
    scale, zero_point = (
        x[:, None, None] if x.ndim == 1 else x[:, None] for x in (scale, zero_point)
    )
    return ((levels.astype(scale.dtype) - zero_point.astype(scale.dtype)) * scale).mT


def _run_rounded_steps(
    step: Step,
    sums: Variable,
    states: Variables,
    lengths: Variable | None,
    looping: Looping,
    is_backward: bool,
) -> tuple[Variable, Variables]:
    """As `run_steps`, but each step reads the previous output rounded.

    The batch shares one range, so it matters which steps run together: all sequences start at
    once, also backwards, and one that has ended adds only zeros.
    """
    select, numbers = catalogue.base.select, _step_numbers(sums)

    def rounded_step(inputs: Variables, before: Variables) -> Variables:
        own_sums, is_running = inputs
        output, h, c = before
        new_h, new_c = step([own_sums], [_round_to_256_levels(output), c])
        return [select(is_running, *pair) for pair in ((new_h, 0), (new_h, h), (new_c, c))]

    is_running = numbers >= 0 if lengths is None else numbers < lengths[:, None]
    sums = recurrent_layer.reverse_in_time(sums, lengths) if is_backward else sums
    output, (_, *last) = looping.scan(rounded_step, [sums, is_running], [states[0], *states])
    return recurrent_layer.reverse_in_time(output, lengths) if is_backward else output, last


def quantized_lstm_definition(looping: Looping = IN_A_LOOP, **given: Any) -> list[Any]:
    x, lengths = given["x"], given["sequence_lengths"]
    if lengths is not None:  # steps past the longest sequence have no part in the range
        x = catalogue.base.select(_step_numbers(x) < catalogue.math.reduce_max(lengths), x, 0)
    floats = {"x": _round_to_256_levels(x)}
    for name in ("weights", "recurrent_weights"):
        floats[name] = _dequantize(given[name], given[f"{name}_scale"], given[f"{name}_zero_point"])
    arguments = given | floats | _OF_AN_LSTM
    return recurrent_layer.recurrent_layer_definition(looping, _run_rounded_steps, **arguments)
