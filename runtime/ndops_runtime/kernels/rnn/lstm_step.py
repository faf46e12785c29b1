"""One time step of an LSTM and its gradient, apart from the matrix products.

The gates lie along the first axis of an array [4, ..., units], in the order input, forget,
candidate, output. States are [..., units], and peepholes [3 * units].
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...values.types import Array
from ..numerics.accurate_sums import accurate_sum
from .gate_activations import ROLES, Activation, read_activation


def by_gate(joined: Array, gates: int = 4) -> Array:
    """Turn [..., gates * units] into [gates, ..., units]. Of a contiguous array this is a view."""
    return np.moveaxis(joined.reshape(*joined.shape[:-1], gates, joined.shape[-1] // gates), -2, 0)


class Cell(NamedTuple):
    gate: Activation = Activation("sigmoid")
    candidate: Activation = Activation("tanh")
    output: Activation = Activation("tanh")
    clip: float = 0.0

    def step(
        self, z: Array, previous_c: Array, peepholes: Array | None, gates: Array, h: Array, c: Array
    ) -> None:
        """Fill `gates`, `h` and `c` from the weighted sums `z`, and add the peepholes to `z`.

        `gates` may be `z`, unless `step_back` is to follow.
        """
        if peepholes is not None:
            to_input, to_forget, to_output = peepholes.reshape(3, -1)
            z[0] += previous_c * to_input
            z[1] += previous_c * to_forget
        self.gate.apply(z[:2], gates[:2])
        self.candidate.apply(z[2], gates[2])
        np.multiply(gates[1], previous_c, out=c)
        c += np.multiply(gates[0], gates[2], out=h)
        if self.clip:
            np.clip(c, -self.clip, self.clip, out=c)
        if peepholes is not None:
            z[3] += c * to_output
        self.gate.apply(z[3], gates[3])
        self.output.apply(c, h)
        h *= gates[3]

    def step_back(
        self,
        z: Array,
        previous_c: Array,
        peepholes: Array | None,
        gates: Array,
        c: Array,
        grad_h: Array,
        grad_c: Array,
        grad_z: Array,
    ) -> Array:
        """Fill `grad_z` from what `step` left, and return the gradient of `previous_c`."""
        activated_c = self.output.apply(c, np.empty_like(c))
        slope = self.gate.derivative(z[3], gates[3])
        slope *= activated_c
        np.multiply(slope, grad_h, out=grad_z[3])

        total = self.output.derivative(c, activated_c)
        total *= gates[3]
        total *= grad_h
        total += grad_c
        if peepholes is not None:
            to_input, to_forget, to_output = peepholes.reshape(3, -1)
            total += grad_z[3] * to_output
        if self.clip:
            total[np.abs(c) >= self.clip] = 0

        factors = (self.gate, gates[2]), (self.gate, previous_c), (self.candidate, gates[0])
        for at, (function, partner) in enumerate(factors):
            slope = function.derivative(z[at], gates[at])
            slope *= partner
            np.multiply(slope, total, out=grad_z[at])
        total *= gates[1]
        if peepholes is not None:
            total += grad_z[0] * to_input + grad_z[1] * to_forget
        return total


def cell_of(options: Mapping[str, Any]) -> Cell:
    """The cell that the arguments of `lstm_layer`, its cell or their gradients describe."""
    gate, candidate, output = (read_activation(options, role) for role in ROLES)
    return Cell(gate, candidate, output, options["cell_clip"])


def peephole_gradient(grad_z: Array, previous_c: Array, c: Array) -> Array:
    """The gradient of the peepholes, summed over any axes of batch and time."""
    leading = tuple(range(c.ndim - 1))
    pairs = (grad_z[0], previous_c), (grad_z[1], previous_c), (grad_z[3], c)
    return np.concatenate([accurate_sum(grad * state, leading) for grad, state in pairs])
