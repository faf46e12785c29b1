"""A simple, GRU or LSTM layer with ONNX's layout and options."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ...values.types import Array
from ..nn.layers import as_matrix
from ..numerics.precision import in_float32
from . import step_definitions
from .gate_activations import USUAL_CONSTANTS, Activation
from .lstm_scan import panels, zero_where

USUAL_ACTIVATIONS = {
    "simple": ("tanh",),
    "gru": ("sigmoid", "tanh"),
    "lstm": ("sigmoid", "tanh", "tanh"),
}
CONSTANTS = USUAL_CONSTANTS | {"hard_sigmoid": (0.2, 0.5)}
_GATES = {"simple": (0,), "gru": (1, 0, 2), "lstm": (0, 2, 3, 1)}
"""For each gate in the order of `step_definitions`, its position among ONNX's."""
_FEW_STEPS = 8
"""With fewer steps, it does not pay to copy the weights into the layout that suits BLAS."""
_PEEPHOLES = (0, 2, 1)
_Function = Callable[[Array, Array], Array]
"""Writes the activation of its first argument to its second."""
_Step = Callable[[int, Array, Array], None]
"""Given a step's number and the previous output, it writes the next output."""
_Run = Callable[..., tuple[Variable, Sequence[Variable]]]
"""Runs a definition's step over time, as `run_steps` does."""


def activations_of(given: Mapping[str, Any]) -> list[Activation]:
    """List the activations of all directions. Each takes as many of the `constants` as it uses."""
    count = 2 if given["direction"] == "bidirectional" else 1
    names = given["activations"] or USUAL_ACTIVATIONS[given["cell"]] * count
    for name in (name for name in names if name not in CONSTANTS):
        raise ValueError(f"an activation must be one of {', '.join(CONSTANTS)}, not {name!r}")
    settings = iter(given["constants"] or ())
    found = [Activation(name, *(next(settings, one) for one in CONSTANTS[name])) for name in names]
    if list(settings):
        raise ValueError("there are more constants than the activations take")
    return found


def _functions(given: Mapping[str, Any], side: int, apply: Any, clip: Any) -> list[Any]:
    """Return one direction's activations, for arrays or for Variables.

    Each first clips its input, except for an LSTM's output activation.
    """
    count, limit = len(USUAL_ACTIVATIONS[given["cell"]]), given["clip"]
    functions = [
        functools.partial(
            apply, one._replace(name=one.name.replace("hard_sigmoid", "clipped_affine"))
        )
        for one in activations_of(given)[side * count :][:count]
    ]

    def limited(function: Any) -> Any:
        return lambda x, *out: function(clip(x, -limit, limit), *out)

    return functions if limit == np.inf else [*map(limited, functions[:2]), *functions[2:]]


def _product(weights: Array, units: int, out: Array, count: int) -> Callable[[Array], object]:
    """Make a function that writes `h @ weights.T` to `out`. It will be called `count` times."""
    if len(out) < 2 or count < _FEW_STEPS or not weights.size:
        return lambda h: np.dot(h, weights.T, out)
    by_gates = weights.reshape(-1, units, units).swapaxes(1, 2)
    packed = np.ascontiguousarray(panels(by_gates, len(out)))
    parts = panels(out.reshape(len(out), -1, units).swapaxes(0, 1), len(out))
    return lambda h: np.matmul(h, packed, parts)


def _simple_step(recurrent: Array, function: _Function, sums: Array) -> _Step:
    def step(at: int, h: Array, out: Array) -> None:
        function(np.add(np.dot(h, recurrent.T, out), sums[at], out), out)

    return step


def _gru_step(
    recurrent: Array, functions: Sequence[_Function], bias: Array, sums: Array, resets_first: bool
) -> _Step:
    (gate, function), (count, batch, _), units = functions, sums.shape, recurrent.shape[1]
    products = np.empty((batch, (3 - resets_first) * units), recurrent.dtype)
    gates, candidate = (np.empty((batch, n * units), recurrent.dtype) for n in (2, 1))
    update, reset = gates[:, :units], gates[:, units:]
    to_gates, recalled = np.split(products, [2 * units], 1)
    recall = _product(recurrent[: products.shape[1]], units, products, count)
    recall_reset = _product(recurrent[products.shape[1] :], units, candidate, count)
    gate_sums, candidate_sums = np.split(sums, [2 * units], 2)

    def step(at: int, h: Array, out: Array) -> None:
        recall(h)
        gate(np.add(to_gates, gate_sums[at], gates), gates)
        if resets_first:
            recall_reset(np.multiply(reset, h, out))
            np.add(candidate, bias, candidate)
        else:
            np.multiply(np.add(recalled, bias, candidate), reset, candidate)
        function(np.add(candidate, candidate_sums[at], candidate), candidate)
        np.add(np.multiply(np.subtract(h, candidate, out), update, out), candidate, out)

    return step


def _lstm_step(
    recurrent: Array,
    functions: Sequence[_Function],
    peepholes: Array | None,
    sums: Array,
    c: Array,
    is_coupled: bool,
) -> _Step:
    """Make the function for one step of an LSTM, which updates the cell state `c` in place."""
    gate, function, output = functions
    products = np.empty((len(c), len(recurrent)), c.dtype)
    write, show, forget, candidate = np.split(products, 4, 1)
    gates = products[:, : 3 * c.shape[1]]
    to_gates = None if peepholes is None else np.split(peepholes, 3)
    recall = _product(recurrent, c.shape[1], products, len(sums))

    def step(at: int, h: Array, out: Array) -> None:
        recall(h)
        np.add(products, sums[at], products)
        if to_gates is None:
            gate(gates, gates)
        else:
            gate(write + c * to_gates[0], write)
            gate(forget + c * to_gates[2], forget)
        np.multiply(c, 1 - write if is_coupled else forget, c)
        np.add(c, np.multiply(function(candidate, out), write, out), c)
        if to_gates is not None:
            gate(show + c * to_gates[1], show)
        np.multiply(output(c, out), show, out)

    return step


def _for_direction(given: Mapping[str, Any], side: int, *names: str) -> list[Any]:
    return [None if given[name] is None else given[name][side] for name in names]


def _run(given: Mapping[str, Any], side: int, output: Array, h: Array, c: Array) -> None:
    """Fill one direction's output, and overwrite its initial states `h` and `c` with the last."""
    x, cell, lengths = given["x"], given["cell"], given["sequence_lengths"]
    weights, recurrent, bias, peepholes = _for_direction(
        given, side, "weights", "recurrent_weights", "bias", "peepholes"
    )
    (count, batch, _), (width, units) = x.shape, recurrent.shape
    padding = None if lengths is None else np.arange(count)[:, None, None] >= lengths[:, None]
    sums = (as_matrix(zero_where(x, padding)) @ weights.T).reshape(count, batch, width)
    own, recalled = np.zeros((2, width), x.dtype) if bias is None else bias.reshape(2, width)
    shared = 2 * units if cell == "gru" else width  # a GRU's reset gate may scale the rest
    sums += np.concatenate([own[:shared] + recalled[:shared], own[shared:]])
    functions = _functions(given, side, Activation.apply, np.clip)
    if cell == "lstm":
        step = _lstm_step(recurrent, functions, peepholes, sums, c, given["input_forget"])
    elif cell == "gru":
        resets_first = not given["linear_before_reset"]
        step = _gru_step(recurrent, functions, recalled[None, shared:], sums, resets_first)
    else:
        step = _simple_step(recurrent, functions[0], sums)
    previous = h
    for at in range(count)[:: -1 if side or given["direction"] == "reverse" else 1]:
        ended = padding[at] if padding is not None and padding[at].any() else None
        kept = c if ended is None else c.copy()
        step(at, previous, following := output[at])
        if ended is not None:
            np.copyto(following, previous, where=ended)
            np.copyto(c, kept, where=ended)
        previous = following
    h[...] = previous
    if padding is not None:
        np.copyto(output, 0, where=padding)
        h[lengths <= 0] = c[lengths <= 0] = 0


@in_float32
@np.errstate(under="ignore")
def recurrent_layer(**given: Any) -> tuple[Array, Array, Array | None]:
    x, (sides, _, units) = given["x"], given["recurrent_weights"].shape
    output = np.empty((len(x), sides, x.shape[1], units), x.dtype)
    h, c = (
        np.zeros(output.shape[1:], x.dtype) if given[name] is None else given[name].copy()
        for name in ("initial_h", "initial_c")
    )
    for side in range(sides):
        _run(given, side, output[:, side], h[side], c[side])
    return output, h, c if given["return_last_c"] else None


def _build_direction(
    given: Mapping[str, Any], side: int, looping: step_definitions.Looping, run: _Run
) -> Sequence[Any]:
    """Build one direction from other ops, and return its output and its last states."""
    cell, lengths = given["cell"], given["sequence_lengths"]
    weights, recurrent, bias, peepholes, *initial = _for_direction(
        given, side, "weights", "recurrent_weights", "bias", "peepholes", "initial_h", "initial_c"
    )
    weights, recurrent = (
        step_definitions.reorder_gates(one.T, _GATES[cell]) for one in (weights, recurrent)
    )
    peepholes = None if peepholes is None else step_definitions.reorder_gates(peepholes, _PEEPHOLES)
    recalled = None
    if bias is not None:
        own, other = (
            step_definitions.reorder_gates(half, _GATES[cell])
            for half in catalogue.base.split(bias, 2)
        )
        if cell == "gru":
            *gates, recalled = catalogue.base.split(other, 3)
            other = catalogue.base.concat([*gates, catalogue.base.zeros_like(recalled)])
        bias = own + other
    is_backward = bool(side) or given["direction"] == "reverse"
    is_usual = (
        run is step_definitions.run_steps and not given["input_forget"] and given["clip"] == np.inf
    )
    names = tuple(one.name for one in activations_of(given))
    if cell == "lstm" and is_usual and names in (USUAL_ACTIVATIONS[cell] * n for n in (1, 2)):
        # That op has a kernel for its gradient, which is much faster than a loop's.
        x = reverse_in_time(given["x"], lengths) if is_backward else given["x"]
        output, *last = catalogue.rnn.lstm_layer(
            x, weights, recurrent, bias, lengths, initial[0], initial[1], peepholes
        )
        return reverse_in_time(output, lengths) if is_backward else output, *last
    functions = _functions(given, side, Activation.by_ops, catalogue.math.clip_by_value)
    if cell == "lstm":
        step = step_definitions.lstm_step(
            recurrent, peepholes, functions, is_coupled=given["input_forget"]
        )
    elif cell == "gru":
        step = step_definitions.gru_step(
            recurrent, functions, recalled, not given["linear_before_reset"]
        )
    else:
        step = step_definitions.simple_step(recurrent, *functions)
    sums = step_definitions.add_bias(given["x"] @ weights, bias)
    zeros = looping.zero_state(sums, recurrent)
    states = [zeros if state is None else state for state in initial[: 1 + (cell == "lstm")]]
    output, ends = run(step, sums, states, lengths, looping, is_backward)
    return output, *step_definitions.zero_if_empty(ends, lengths)


def reverse_in_time(x: Any, lengths: Variable | None) -> Any:
    """Reverse each sequence within its own length."""
    if lengths is None:
        return catalogue.base.reverse(x, 0)
    ends = catalogue.math.maximum(catalogue.math.minimum(lengths, catalogue.base.size_at(x, 0)), 0)
    return catalogue.base.reverse_sequence(x, ends, seq_axis=0, batch_axis=1)


def recurrent_layer_definition(
    looping: step_definitions.Looping = step_definitions.IN_A_LOOP,
    run: _Run = step_definitions.run_steps,
    **given: Any,
) -> list[Any]:
    sides = range(2 if given["direction"] == "bidirectional" else 1)
    outputs, *states = zip(
        *(_build_direction(given, side, looping, run) for side in sides), strict=True
    )
    last_c = catalogue.base.stack(states[1]) if given["return_last_c"] else None
    return [catalogue.base.stack(outputs, axis=1), catalogue.base.stack(states[0]), last_c]
