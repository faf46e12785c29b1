"""RNN, GRU and LSTM, which all become the op `recurrent_layer`."""

from __future__ import annotations

import functools
import math
from typing import Any

from .....ir.variable import Variable
from .....kernels.rnn.recurrent_layer import CONSTANTS, USUAL_ACTIVATIONS
from .....ops.catalogue import catalogue
from ....conversion import tools

_NAMES = {name.replace("_", ""): name for name in CONSTANTS}


def _layer(
    cell: Any,
    X: Variable,
    W: Variable,
    R: Variable,
    B: Variable | None,
    lengths: Variable | None,
    initial_h: Variable | None,
    activations: list[str] | None,
    activation_alpha: list[float],
    activation_beta: list[float],
    clip: float | None,
    direction: Any,
    hidden_size: int | None,
    layout: int,
    initial_c: Variable | None = None,
    P: Variable | None = None,
    **options: Any,
) -> list[Variable]:
    units = (R.shape or (None,))[-1]
    if None not in (units, hidden_size) and units != hidden_size:
        tools.refuse(f"hidden_size is {hidden_size}, but R has shape {R.shape}")
    count = len(USUAL_ACTIVATIONS[cell]) * (2 if direction == "bidirectional" else 1)
    names, constants = read_activations(activations, count, activation_alpha, activation_beta)
    options |= {
        "activations": names,
        "constants": constants,
        "clip": math.inf if clip is None else clip,
    }
    x = tools.moved_axis(X, layout, 0)
    h, c = (
        one if one is None else tools.moved_axis(one, layout, 0) for one in (initial_h, initial_c)
    )
    output, *states = catalogue.rnn.recurrent_layer(
        x, W, R, B, lengths, h, c, P, cell=cell, direction=direction, **options
    )
    last = [tools.moved_axis(state, 0, layout) for state in states if state is not None]
    return [tools.moved_axis(output, 2 * layout, 0), *last]


def read_activations(
    given: list[str] | None, count: int, alphas: list[float], betas: list[float]
) -> tuple[Any, Any]:
    """The options `activations` and `constants`. Exporters may list more than `count`."""
    if not given:
        return None, None
    if len(given) < count:
        tools.refuse(f"it needs {count} activations")
    for name in (name for name in given if name.lower() not in _NAMES):
        tools.refuse(f"the activation {name} is not supported")
    names = [_NAMES[name.lower()] for name in given[:count]]
    settings = iter(alphas), iter(betas)
    constants = [one for name in names for one in map(next, settings, CONSTANTS[name])]
    return names, constants or None


rnn = functools.partial(_layer, "simple")
gru = functools.partial(_layer, "gru")
lstm = functools.partial(_layer, "lstm", return_last_c=True)
