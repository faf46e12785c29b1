"""The steps of recurrent cells and the loop over them, in other ops.

The layers' definitions are made of these. Gradients, the export to ONNX and the forms for Java all
use them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...ir import control_flow
from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ..arguments.sizes import sizes_of, stack_sizes
from .lstm_step import cell_of

Variables = Sequence[Variable]
Step = Callable[[Variables, Variables], Variables]
"""Takes a step's inputs and the states, and returns the next states. The first is its output."""
Function = Callable[[Variable], Variable]


class Looping(NamedTuple):
    """How to loop over the steps. A file for Java needs other ops for that than a graph does."""

    scan: Callable[[Step, Variables, Variables], tuple[Variable, Variables]]
    """Takes a step, its sequences and the first states. Returns all outputs and the last states."""
    zero_state: Callable[[Variable, Variable], Variable]
    """Makes a state of zeros, whose sizes it reads from the sums and the recurrent weights."""


def _scan(step: Step, sequences: Variables, states: Variables) -> tuple[Variable, Variables]:
    count, program = sizes_of(sequences[0])[0], states[0].program

    def trip(variables: Variables) -> list[Variable]:
        at, rows, *before = variables
        after = step([catalogue.base.gather(sequence, at) for sequence in sequences], before)
        return [at < count, at + 1, catalogue.lists.write_list(rows, after[0], at + 1), *after]

    # An empty list has no shape, so the outputs follow a spare row.
    (rows,) = program.apply(catalogue.ops.CreateList(dtype=states[0].dtype))
    initial = [
        program.as_variable(np.int64(0)),
        catalogue.lists.write_list(rows, states[0], 0),
        *states,
    ]
    _, rows, *last = control_flow.loose_loop(program, initial, trip).outputs
    return catalogue.lists.stack_list(rows)[1:].reshape(
        stack_sizes([count, *sizes_of(states[0])])
    ), last


def _zero_state(sums: Variable, recurrent_weights: Variable) -> Variable:
    shape = stack_sizes([sizes_of(sums)[1], sizes_of(recurrent_weights)[0]])
    return sums.program.apply(catalogue.ops.Create(shape, dtype=sums.dtype))[0]


IN_A_LOOP = Looping(_scan, _zero_state)


def run_steps(
    step: Step,
    sums: Variable,
    states: Variables,
    lengths: Variable | None,
    looping: Looping,
    is_backward: bool = False,
) -> tuple[Variable, Variables]:
    """Run a step over time. Past a sequence's length, its states stay and its outputs are zeros."""

    def masked_step(inputs: Variables, before: Variables) -> Variables:
        pairs = zip(step(inputs[:1], before), before, strict=True)
        return [catalogue.base.select(inputs[1], new, old) for new, old in pairs]

    sequences = [sums]
    if lengths is not None:
        (times,) = sums.program.apply(catalogue.ops.Range(0, sizes_of(sums)[0], dtype=np.int64))
        sequences.append(times[:, None, None] < catalogue.base.reshape(lengths, (-1, 1)))
    ordered = [catalogue.base.reverse(x, 0) if is_backward else x for x in sequences]
    output, last = looping.scan(step if lengths is None else masked_step, ordered, states)
    output = catalogue.base.reverse(output, 0) if is_backward else output
    return (output if lengths is None else catalogue.base.select(sequences[1], output, 0)), last


def zero_if_empty(states: Variables, lengths: Variable | None) -> Variables:
    """The last states of a sequence of no steps are zeros, whatever its first were."""
    if lengths is None:
        return states
    has_run = catalogue.base.reshape(lengths, (-1, 1)) > 0
    return [catalogue.base.select(has_run, state, 0) for state in states]


def add_bias(sums: Variable, bias: Variable | None) -> Variable:
    return sums if bias is None else sums + bias


def reorder_gates(weights: Variable, order: Sequence[int]) -> Variable:
    """Reorder the gates, which lie side by side along the last axis."""
    parts = catalogue.base.split(weights, len(order), -1)
    return catalogue.base.concat([parts[at] for at in order], -1)


def simple_step(recurrent_weights: Variable, function: Function) -> Step:
    return lambda inputs, states: [function(inputs[0] + states[0] @ recurrent_weights)]


def gru_step(
    recurrent_weights: Variable,
    functions: Sequence[Function] = (),
    recalled_bias: Variable | None = None,
    resets_first: bool = False,
) -> Step:
    """Make a GRU's step. The weights' columns are the reset gate, update gate and candidate."""
    gate, function = functions or (catalogue.nn.sigmoid, catalogue.math.tanh)
    to_candidate = catalogue.base.split(recurrent_weights, 3, 1)[2] if resets_first else None

    def step(inputs: Variables, states: Variables) -> Variables:
        (h,) = states
        own, recalled = (catalogue.base.split(x, 3, 1) for x in (inputs[0], h @ recurrent_weights))
        reset, update = (gate(own[at] + recalled[at]) for at in range(2))
        if to_candidate is None:
            candidate = function(own[2] + reset * add_bias(recalled[2], recalled_bias))
        else:
            candidate = function(own[2] + add_bias((reset * h) @ to_candidate, recalled_bias))
        return [candidate + update * (h - candidate)]

    return step


def lstm_gates(
    sums: Variables,
    c: Variable,
    peepholes: Variables | None,
    clip: float,
    functions: Sequence[Function] = (),
    is_coupled: bool = False,
) -> list[Variable]:
    """Compute `lstm_block_cell`'s outputs from the input, forget, candidate and output sums."""
    gate, function, output = functions or (
        catalogue.nn.sigmoid,
        catalogue.math.tanh,
        catalogue.math.tanh,
    )

    def opened(total: Variable, state: Variable, at: int) -> Variable:
        return gate(total if peepholes is None else total + state * peepholes[at])

    forget = 1 - opened(sums[0], c, 0) if is_coupled else opened(sums[1], c, 1)
    kept, write, candidate = forget * c, opened(sums[0], c, 0), function(sums[2])
    c = kept + write * candidate
    c = catalogue.math.clip_by_value(c, -clip, clip) if clip > 0 else c
    show, shown = opened(sums[3], c, 2), output(c)
    return [write, c, forget, show, candidate, shown, show * shown]


def lstm_step(
    recurrent_weights: Variable,
    peepholes: Variable | None,
    functions: Sequence[Function],
    clip: float = 0,
    is_coupled: bool = False,
) -> Step:
    to_gates = None if peepholes is None else catalogue.base.split(peepholes, 3)

    def step(inputs: Variables, states: Variables) -> Variables:
        h, c = states
        sums = catalogue.base.split(inputs[0] + h @ recurrent_weights, 4, -1)
        _, c, *_, h = lstm_gates(sums, c, to_gates, clip, functions, is_coupled)
        return h, c

    return step


def configured_lstm_step(
    options: Mapping[str, Any], recurrent_weights: Variable, peepholes: Variable | None
) -> Step:
    """The step that the options of `lstm_layer` ask for."""
    *activations, clip = cell_of(options)
    return lstm_step(recurrent_weights, peepholes, [one.by_ops for one in activations], clip)
