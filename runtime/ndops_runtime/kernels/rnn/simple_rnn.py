"""Plain recurrent layers with a tanh activation, in one direction or both."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ...signature.descriptor import Descriptor
from ...signature.slots import Slots
from ...values.dtypes import is_float
from ...values.specs import TensorSpec
from ...values.types import Array
from ..nn.layers import as_matrix
from ..numerics.precision import in_float32
from .lstm_scan import zero_where
from .step_definitions import (
    IN_A_LOOP,
    Looping,
    run_steps,
    simple_step,
)

_WEIGHTS = ("weights", "recurrent_weights", "bias")
_ONE_WAY = ("",)
_BOTH_WAYS = ("forward_", "backward_")


def _run(arguments: Mapping[str, Any], side: str = "") -> tuple[Array, Array]:
    """Every step's output and the last, of the direction whose parameters begin with `side`."""
    x, lengths, h = (arguments[name] for name in ("x", "sequence_lengths", f"{side}initial_h"))
    if lengths is not None and lengths.min(initial=0) < 0:
        raise ValueError("sequence_lengths must not be negative")
    weights, recurrent_weights, bias = (arguments[side + name] for name in _WEIGHTS)
    axes = (0, 1, 2) if arguments.get("time_major", True) else (1, 0, 2)
    x = x.transpose(axes)
    steps, state = len(x), (x.shape[1], len(recurrent_weights))
    padding = None if lengths is None else np.arange(steps)[:, None, None] >= lengths[:, None]
    sums = as_matrix(zero_where(x, padding)) @ weights + bias.reshape(2, -1).sum(axis=0)
    outputs = sums.reshape(steps, *state)
    h = np.zeros(state, x.dtype) if h is None else h
    for step in reversed(range(steps)) if side == "backward_" else range(steps):
        np.tanh(outputs[step] + h @ recurrent_weights, out=outputs[step])
        h = outputs[step] if padding is None else np.where(padding[step], h, outputs[step])
    return zero_where(outputs, padding).transpose(axes), h.copy()


@in_float32
def static_rnn(**arguments: Array | bool | None) -> tuple[Array, Array]:
    return _run(arguments)


@in_float32
def static_bidirectional_rnn(**arguments: Array | None) -> tuple[Array, Array, Array]:
    forward, backward = (_run(arguments, side) for side in _BOTH_WAYS)
    return np.concatenate([forward[0], backward[0]], axis=2), forward[1], backward[1]


@in_float32
def dynamic_bidirectional_rnn(
    **arguments: Array | bool | None,
) -> tuple[Array, Array, Array, Array]:
    forward, backward = (_run(arguments, side) for side in _BOTH_WAYS)
    return forward[0], backward[0], forward[1], backward[1]


def dynamic_specs(x: TensorSpec, time_major: bool, **others: Any) -> list[TensorSpec]:
    """Place the batch size, which `time_major` moves. The schema gives the other sizes."""
    sides, axis = _ONE_WAY if "weights" in others else _BOTH_WAYS, int(time_major)
    by_example = [others["sequence_lengths"], *(others[f"{side}initial_h"] for side in sides)]
    sizes = [x.dims(3, "x")[axis], *(one.shape[0] for one in by_example if one and one.shape)]
    batch = next((size for size in sizes if size is not None), None)
    output = TensorSpec((None, batch, None) if time_major else (batch, None, None), x.dtype)
    return [output] * len(sides) + [TensorSpec((batch, None), x.dtype)] * len(sides)


def static_rnn_decode(descriptor: Descriptor, slots: Slots) -> dict[str, Any]:
    """A lone optional input is the lengths, unless it is a matrix and the op goes one way."""
    without_states = [name for name in descriptor.inputs if not name.endswith("initial_h")]
    has_states = len(slots.inputs) > len(without_states)
    if len(slots.inputs) == len(without_states) and "initial_h" in descriptor.inputs:
        last = slots.inputs[-1]
        has_states = is_float(last.dtype) if last.shape is None else len(last.shape) == 2
    found = zip(descriptor.inputs if has_states else without_states, slots.inputs, strict=False)
    return dict(found) | {"time_major": slots.get("i_args", 0)}


def static_rnn_encode(descriptor: Descriptor, arguments: dict[str, Any]) -> Slots:
    inputs = {name: arguments[name] for name in descriptor.inputs if arguments[name] is not None}
    if ("forward_initial_h" in inputs) != ("backward_initial_h" in inputs):
        raise ValueError("give both forward_initial_h and backward_initial_h, or neither")
    i_args = [arguments["time_major"]] if "time_major" in arguments else []
    return Slots(list(inputs.values()), i_args)


def simple_rnn_definition(looping: Looping = IN_A_LOOP, **given: Any) -> list[Variable]:
    order = [0, 1, 2] if given.get("time_major", True) else [1, 0, 2]
    recurrent_weights, h = given["recurrent_weights"], given["initial_h"]
    first_bias, second_bias = catalogue.base.split(given["bias"], 2)
    sums = catalogue.base.permute(given["x"], order) @ given["weights"] + (first_bias + second_bias)
    states = [looping.zero_state(sums, recurrent_weights) if h is None else h]
    step = simple_step(recurrent_weights, catalogue.math.tanh)
    output, last = run_steps(step, sums, states, given["sequence_lengths"], looping)
    return [catalogue.base.permute(output, order), *last]
