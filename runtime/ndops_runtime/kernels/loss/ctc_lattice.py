"""Sum the probabilities of all alignments of a label sequence, in logarithms.

A sequence of n labels has 2n + 1 states: its labels, with a blank before, between and after them.
At each step, an alignment stays in its state, moves to the next, or skips the blank between two
different labels.
"""

from typing import NamedTuple

import numpy as np

from ...values.types import Array
from ..arguments.checks import check_indices
from .terms import exp_of_log


def blank_class(blank: int, classes: int) -> int:
    """-1 stands for the last class, and so does any other number that is no class."""
    return blank if 0 <= blank < classes else classes - 1


def cut_lengths(lengths: Array, limit: int, name: str, clamp: bool | None) -> Array:
    if (lengths < 0).any():
        raise ValueError(f"{name} must not be negative")
    if not clamp and (lengths > limit).any():
        raise ValueError(f"{name} holds {lengths.max()}, but there are only {limit}")
    return np.asarray(np.minimum(lengths.astype(np.int64), limit))


class Lattice(NamedTuple):
    classes: Array
    """The class of each state, [batch, states]."""
    emissions: Array
    """The log-probability of each state's class, [time, batch, states]."""
    skips: Array
    """0 where a state can be reached from two before it, and else -inf."""
    ends: Array
    """0 where an alignment may end in a state, and else -inf."""
    steps: Array

    @np.errstate(under="ignore")
    def forward(self) -> Array:
        """The log-probability of being in each state, before the first step and after each."""
        time, batch, states = self.emissions.shape
        padded = np.full((time + 1, batch, states + 2), -np.inf, self.emissions.dtype)
        padded[0, :, 2] = 0
        for step, before in enumerate(padded[:-1]):
            arrivals = np.logaddexp(before[:, 2:], before[:, 1:-1])
            arrivals = np.logaddexp(arrivals, before[:, :-2] + self.skips)
            padded[step + 1, :, 2:] = arrivals + self.emissions[step]
        return padded[..., 2:]

    @np.errstate(under="ignore")
    def backward(self) -> Array:
        """The log-probability of reaching the end from each state, after each step."""
        onward = np.full_like(self.emissions, -np.inf)
        for step in reversed(range(len(onward))):
            here = onward[step]
            if step + 1 < len(onward):
                later = onward[step + 1] + self.emissions[step + 1]
                here[...] = later
                here[:, :-1] = np.logaddexp(here[:, :-1], later[:, 1:])
                here[:, :-2] = np.logaddexp(here[:, :-2], (later + self.skips)[:, 2:])
            np.copyto(here, self.ends, where=(self.steps == step + 1)[:, None])
        return onward

    @np.errstate(under="ignore")
    def log_likelihoods(self, forward: Array) -> Array:
        last = forward[self.steps, np.arange(len(self.steps))]
        return np.asarray(np.logaddexp.reduce(last + self.ends, axis=1))

    def occupancy(self, class_count: int) -> Array:
        """The share of the alignments in each class at each step, [batch, time, classes]."""
        forward = self.forward()
        totals = self.log_likelihoods(forward)[:, None]
        shares = exp_of_log(forward[1:] + self.backward() - np.where(totals == -np.inf, 0, totals))
        time, batch, _ = shares.shape
        starts = np.arange(batch * time).reshape(batch, time).T * class_count
        places = starts[..., None] + self.classes
        sums = np.bincount(places.ravel(), shares.ravel(), batch * time * class_count)
        return sums.reshape(batch, time, class_count).astype(shares.dtype, copy=False)


def lattice_of(
    labels: Array,
    log_probs: Array,
    label_lengths: Array,
    input_lengths: Array,
    blank: int,
    clamp: bool | None,
) -> Lattice:
    (batch, time, class_count), longest = log_probs.shape, labels.shape[1]
    blank = blank_class(blank, class_count)
    steps = cut_lengths(input_lengths, time, "input_lengths", clamp)
    counts = cut_lengths(label_lengths, longest, "label_lengths", clamp)[:, None]

    classes = np.full((batch, 2 * longest + 1), blank)
    np.copyto(classes[:, 1::2], labels, where=np.arange(longest) < counts)
    check_indices(classes, class_count, "labels")
    emissions = np.take_along_axis(log_probs, classes[:, None], 2).swapaxes(0, 1).copy()
    emissions[np.arange(time)[:, None] >= steps] = -np.inf

    skips, ends = np.full((2, *classes.shape), -np.inf, log_probs.dtype)
    skips[:, 2:][(classes[:, 2:] != blank) & (classes[:, 2:] != classes[:, :-2])] = 0
    to_go = 2 * counts - np.arange(classes.shape[1])
    ends[(to_go == 0) | (to_go == 1)] = 0
    return Lattice(classes, emissions, skips, ends, steps)
