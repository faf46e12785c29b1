"""Plain recurrent layers with a tanh activation, in one direction or both."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...signature.slots import Slots
from ...values.dtypes import is_float
from ...values.specs import Shape, TensorSpec, total
from ...values.types import Array
from ..numerics.precision import in_float32
from . import step_definitions
from .lstm_scan import rows, zero_where
from .shapes import checked_shape, dims, times

_WEIGHTS = ("weights", "recurrent_weights", "bias")
_ONE_WAY = ("",)
_BOTH_WAYS = ("forward_", "backward_")


def _run(arguments: Mapping[str, Any], side: str = "") -> tuple[Array, Array]:
    """Every step's output and the last, of the direction whose parameters begin with `side`."""
    _shapes(arguments, side)
    x, lengths, h = (arguments[name] for name in ("x", "sequence_lengths", f"{side}initial_h"))
    weights, recurrent_weights, bias = (arguments[side + name] for name in _WEIGHTS)
    axes = (0, 1, 2) if arguments.get("time_major", True) else (1, 0, 2)
    x = x.transpose(axes)
    steps, state = len(x), (x.shape[1], len(recurrent_weights))
    padding = None if lengths is None else np.arange(steps)[:, None, None] >= lengths[:, None]
    sums = rows(zero_where(x, padding)) @ weights + bias.reshape(2, -1).sum(axis=0)
    outputs = sums.reshape(steps, *state)
    h = np.zeros(state, x.dtype) if h is None else h
    for step in reversed(range(steps)) if side == "backward_" else range(steps):
        np.tanh(outputs[step] + h @ recurrent_weights, out=outputs[step])
        h = outputs[step] if padding is None else np.where(padding[step], h, outputs[step])
    return zero_where(outputs, padding).transpose(axes), h.copy()


def _shapes(arguments: Mapping[str, Any], side: str = "") -> tuple[Shape, Shape]:
    """Check that one direction's inputs fit, and give the shapes of what `_run` returns."""
    time_major = arguments.get("time_major", True)
    first, second, features = dims(arguments["x"], 3, "x")
    steps, batch = (first, second) if time_major else (second, first)

    def check(name: str, *expected: int | None) -> Shape:
        return checked_shape(arguments[name], expected, name)

    _, units = check(f"{side}weights", features, None)
    check(f"{side}recurrent_weights", units, units)
    check(f"{side}bias", times(2, units))
    batch, units = check(f"{side}initial_h", batch, units)
    (batch,) = check("sequence_lengths", batch)
    lengths = arguments["sequence_lengths"]
    values = lengths.value if isinstance(lengths, TensorSpec) else lengths
    if values is not None and (values < 0).any():
        raise ValueError("sequence_lengths must not be negative")
    if side:
        _check_states(arguments, _BOTH_WAYS)
    return (steps, batch, units) if time_major else (batch, steps, units), (batch, units)


def _check_states(arguments: Mapping[str, Any], sides: Sequence[str]) -> None:
    if len({arguments[f"{side}initial_h"] is None for side in sides}) > 1:
        raise ValueError("give both forward_initial_h and backward_initial_h, or neither")


def _specs(arguments: Mapping[str, Any], *shapes: Shape) -> list[TensorSpec]:
    return [TensorSpec(shape, arguments["x"].dtype) for shape in shapes]


@in_float32
def static_rnn(**arguments: Array | bool | None) -> tuple[Array, Array]:
    return _run(arguments)


dynamic_rnn = static_rnn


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


def static_rnn_specs(**arguments: Any) -> list[TensorSpec]:
    return _specs(arguments, *_shapes(arguments))


def static_bidirectional_rnn_specs(**arguments: Any) -> list[TensorSpec]:
    forward, backward = (_shapes(arguments, side) for side in _BOTH_WAYS)
    joined = (*forward[0][:2], total([forward[0][2], backward[0][2]]))
    return _specs(arguments, joined, forward[1], backward[1])


def dynamic_bidirectional_rnn_specs(**arguments: Any) -> list[TensorSpec]:
    forward, backward = (_shapes(arguments, side) for side in _BOTH_WAYS)
    return _specs(arguments, forward[0], backward[0], forward[1], backward[1])


def _input_names(sides: Sequence[str], has_states: bool) -> list[str]:
    states = [f"{side}initial_h" for side in sides if has_states]
    return ["x", *(side + name for side in sides for name in _WEIGHTS), *states, "sequence_lengths"]


def _decode(slots: Slots, sides: Sequence[str], has_states: bool) -> dict[str, Any]:
    found = dict(zip(_input_names(sides, has_states), slots.inputs, strict=False))
    return found | {"time_major": slots.get("i_args", 0)}


def _encode(arguments: Mapping[str, Any], sides: Sequence[str]) -> Slots:
    _check_states(arguments, sides)
    inputs = [arguments[name] for name in _input_names(sides, has_states=True)]
    i_args = [arguments["time_major"]] if "time_major" in arguments else []
    return Slots([tensor for tensor in inputs if tensor is not None], i_args)


def static_rnn_decode(slots: Slots) -> dict[str, Any]:
    """A lone fifth input is the initial output if it is a matrix, and else the lengths."""
    has_states = len(slots.inputs) > 5
    if len(slots.inputs) == 5:
        fifth = slots.inputs[4]
        has_states = is_float(fifth.dtype) if fifth.shape is None else len(fifth.shape) == 2
    return _decode(slots, _ONE_WAY, has_states)


def static_rnn_encode(**arguments: Any) -> Slots:
    return _encode(arguments, _ONE_WAY)


def static_bidirectional_rnn_decode(slots: Slots) -> dict[str, Any]:
    return _decode(slots, _BOTH_WAYS, has_states=len(slots.inputs) > 8)


def static_bidirectional_rnn_encode(**arguments: Any) -> Slots:
    return _encode(arguments, _BOTH_WAYS)


dynamic_rnn_specs = static_rnn_specs
dynamic_rnn_decode = static_rnn_decode
dynamic_rnn_encode = static_rnn_encode
dynamic_bidirectional_rnn_decode = static_bidirectional_rnn_decode
dynamic_bidirectional_rnn_encode = static_bidirectional_rnn_encode


def simple_definition(**given: Any) -> Any:
    return step_definitions.simple_rnn(given)
