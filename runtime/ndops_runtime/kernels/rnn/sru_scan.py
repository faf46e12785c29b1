"""Run simple recurrent units over time, and back again for their gradients.

Sequences are [time, batch, features], in the order in which they are read.
"""

from typing import NamedTuple

import numpy as np

from ...values.types import Array
from ..nn.layers import as_matrix
from ..numerics.accurate_sums import accurate_sum
from .gate_activations import sigmoid


class Scan(NamedTuple):
    x: Array
    sums: Array
    """The weighted sums for the candidate, forget and reset gates, [3, time, batch, features]."""
    bias: Array
    initial_c: Array
    scale: Array | float = 1.0
    """Multiplies `tanh(c)` in the output."""

    def _gates(self) -> Array:
        return sigmoid(self.sums[1:] + self.bias.reshape(2, 1, 1, -1))

    @np.errstate(under="ignore")
    def run(self) -> tuple[Array, Array]:
        """Every step's output and cell state."""
        # NumPy takes far longer to start on a step that is not contiguous.
        forget, reset = np.ascontiguousarray(self._gates())
        c, previous = np.multiply(1 - forget, self.sums[0], order="C"), self.initial_c
        for state, kept in zip(c, forget, strict=True):
            state += kept * previous
            previous = state
        return self.x + reset * (self.scale * np.tanh(c) - self.x), c

    @np.errstate(under="ignore")
    def run_back(self, c: Array, grad_c: Array, grad_h: Array) -> "Scan":
        """Give the tensors' gradients. That of `x` is only the part that bypasses the weights.

        `grad_c` is the gradient of every step's cell state, or of the last alone.
        """
        forget, reset = self._gates()
        squashed = np.tanh(c)
        by_c = grad_h * reset * self.scale * (1 - squashed * squashed)
        carried = grad_c.copy() if grad_c.ndim == 2 else np.zeros_like(self.initial_c)
        if grad_c.ndim == 3:
            by_c += grad_c
        for step in reversed(range(len(c))):
            by_c[step] += carried
            carried = by_c[step] * forget[step]
        previous = np.concatenate([self.initial_c[None], c])[:-1]
        by_candidate, by_x = by_c * (1 - forget), grad_h * (1 - reset)
        by_forget = by_candidate * forget * (previous - self.sums[0])
        by_reset = by_x * reset * (self.scale * squashed - self.x)
        by_sums = np.stack([by_candidate, by_forget, by_reset])
        return Scan(by_x, by_sums, accurate_sum(by_sums[1:], (1, 2)).ravel(), carried)


def apply_mask(x: Array, mask: Array | None) -> Array:
    return x if mask is None else x * mask


def forward_scan(
    x: Array, weights: Array, bias: Array, initial_c: Array, mask: Array | None
) -> Scan:
    """Prepare a scan of `x` [batch, features, time]. Each gate has a block of the weights' rows."""
    x = apply_mask(x.transpose(2, 0, 1), mask)
    sums = (as_matrix(x) @ weights.T).reshape(*x.shape[:2], 3, x.shape[2])
    return Scan(x, np.moveaxis(sums, 2, 0), bias, initial_c)


def bidirectional_scan(
    x: Array, weights: Array, bias: Array, initial_c: Array, mask: Array | None
) -> Scan:
    """Prepare a scan of `x` [time, batch, features]. Each feature has three adjacent columns."""
    x = apply_mask(x, mask)
    sums = np.moveaxis((as_matrix(x) @ weights).reshape(*x.shape, 3), 3, 0)
    return Scan(
        reverse_second_half(x),
        reverse_second_half(sums),
        bias,
        initial_c,
        1.0 if mask is None else mask,
    )


def reverse_second_half(sequence: Array) -> Array:
    """Reverse the second half of the features in time, since that half reads backwards."""
    forward, backward = np.split(sequence, 2, axis=-1)
    return np.concatenate([forward, backward[..., ::-1, :, :]], axis=-1)
