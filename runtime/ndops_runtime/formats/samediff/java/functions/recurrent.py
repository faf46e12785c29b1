"""Recurrent layers by their definitions, but with a loop that Java can run, or with none."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .....ir import control_flow
from .....ir.variable import Variable
from .....kernels.rnn import step_definitions
from .....kernels.rnn.lstm_variants import zero_from_step as zero_from_step
from .....ops.catalogue import catalogue
from .....ops.op import Op
from .....values.specs import TensorSpec
from ....conversion import tools

_UNROLLED = 32
"""A longer sequence gets a loop, unless it is trained: Java has no gradient for loops."""


def _scan(
    step: step_definitions.Step,
    sequences: Sequence[Variable],
    states: Sequence[Variable],
    is_trained: bool,
) -> tuple[Variable, Sequence[Variable]]:
    """The outputs of all steps, and the last states."""
    count = tools.sizes_of(sequences[0])[0]
    if isinstance(count, int) and count > 0 and (is_trained or count <= _UNROLLED):
        outputs = []
        for sequence in sequences:
            sequence.spec = TensorSpec((count, *(sequence.shape or ())[1:]), sequence.dtype)
        for inputs in zip(*map(catalogue.base.unstack, sequences), strict=True):
            states = step(inputs, states)
            outputs.append(states[0])
        return catalogue.base.stack(outputs), states

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        at, so_far, *before = variables
        after = step([catalogue.base.gather(sequence, at) for sequence in sequences], before)
        return [at < count, at + 1, catalogue.base.concat([so_far, after[0][None]]), *after]

    # Java has no lists in a file and mishandles empty arrays, so the outputs follow a spare row.
    initial = [tools.tensor(0, np.int64), states[0][None], *states]
    _, rows, *last = control_flow.loose_loop(tools.program(), initial, trip).outputs
    return rows[1:], last


def _zero_state(sums: Variable, recurrent_weights: Variable) -> Variable:
    return catalogue.base.zeros_like(sums[0, :, :1] * recurrent_weights[:, 0])


def in_steps(op: Op, is_trained: bool) -> Any:
    looping = step_definitions.Looping(functools.partial(_scan, is_trained=is_trained), _zero_state)
    assert op.descriptor.definition is not None
    return op.descriptor.definition(looping=looping, **op.arguments)
