"""Connectionist temporal classification: its loss, and a decoder."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...specs import TensorSpec
from ...stock import stock
from ...types import Array
from ..precision import in_float32
from .ctc_lattice import batch_size, blank_class, cut_lengths, labelled_batch_size, lattice_of
from .terms import surprisal

if TYPE_CHECKING:
    from ...graph.variable import Variable
    from ...op import Gradients


@in_float32
def ctc_loss(
    labels: Array, log_probs: Array, label_lengths: Array, input_lengths: Array, blank: int
) -> Array:
    lattice = lattice_of(labels, log_probs, label_lengths, input_lengths, blank)
    return -lattice.log_likelihoods(lattice.forward())


def ctc_loss_specs(
    labels: TensorSpec, log_probs: TensorSpec, label_lengths: TensorSpec, input_lengths: TensorSpec
) -> TensorSpec:
    batch = labelled_batch_size(labels, log_probs, label_lengths, input_lengths)
    return TensorSpec((batch,), log_probs.dtype)


def ctc_loss_gradient(
    grad: Variable,
    output: Variable,
    labels: Variable,
    log_probs: Variable,
    label_lengths: Variable,
    input_lengths: Variable,
    blank: int,
) -> Gradients:
    """`ctc_loss_grad` includes the gradient of a log-softmax, which is taken out again."""
    base = stock.base

    def by_sequence(values: Variable) -> Variable:
        return base.reshape(values, (-1, 1, 1))

    # This leaves each alignment its share, and keeps the probabilities from overflowing.
    normalized = stock.nn.log_softmax(log_probs)
    slopes = stock.grad.ctc_loss_grad(labels, normalized, label_lengths, input_lengths, blank)
    slopes = (slopes - stock.math.exp(normalized)) * by_sequence(grad)
    step_numbers = base.cumsum(base.ones_like(log_probs, dtype=np.int64), axis=1)
    steps = base.cast(input_lengths, np.int64) * base.cast(output < np.inf, np.int64)
    return {"log_probs": base.select(step_numbers <= by_sequence(steps), slopes, 0)}


@in_float32
def ctc_beam_search(
    log_probs: Array,
    input_lengths: Array,
    blank: int,
    beam_width: int,
    top_paths: int,
    normalize: bool,
) -> tuple[Array, Array, Array]:
    batch_size(log_probs, input_lengths=input_lengths)
    _check_widths(beam_width, top_paths)
    batch, time, classes = log_probs.shape
    sequences = np.zeros((batch, top_paths, time), input_lengths.dtype)
    scores = np.full((batch, top_paths), -np.inf, log_probs.dtype)
    lengths = np.zeros((batch, top_paths), input_lengths.dtype)
    for row, count in enumerate(cut_lengths(input_lengths, time, "input_lengths")):
        steps = -surprisal(log_probs[row, :count], -1) if normalize else log_probs[row, :count]
        with np.errstate(under="ignore"):
            found = _search(steps, blank_class(blank, classes), beam_width)
        for rank, (prefix, score) in enumerate(found[:top_paths]):
            sequences[row, rank, : len(prefix)] = prefix
            scores[row, rank], lengths[row, rank] = score, len(prefix)
    return sequences, scores, lengths


def ctc_beam_search_specs(
    log_probs: TensorSpec, input_lengths: TensorSpec, beam_width: int, top_paths: int
) -> list[TensorSpec]:
    paths = batch_size(log_probs, input_lengths=input_lengths), top_paths
    _check_widths(beam_width, top_paths)
    return [
        TensorSpec((*paths, log_probs.dims(3, "log_probs")[1]), input_lengths.dtype),
        TensorSpec(paths, log_probs.dtype),
        TensorSpec(paths, input_lengths.dtype),
    ]


def _check_widths(beam_width: int, top_paths: int) -> None:
    if not 1 <= top_paths <= beam_width:
        raise ValueError(f"top_paths must be from 1 to beam_width {beam_width}, not {top_paths}")


class _Prefixes:
    """Label sequences by number, so that a long one costs no more to extend. 0 is the empty one."""

    def __init__(self, blank: int) -> None:
        self.links = [(-1, blank)]  # each one without its last label, and that label
        self._numbers: dict[tuple[int, int], int] = {}

    def extended(self, prefix: int, label: int) -> int:
        number = self._numbers.setdefault((prefix, label), len(self.links))
        if number == len(self.links):
            self.links.append((prefix, label))
        return number

    def labels(self, prefix: int) -> list[int]:
        backwards = []
        while prefix:
            prefix, label = self.links[prefix]
            backwards.append(label)
        return backwards[::-1]


def _search(steps: Array, blank: int, width: int) -> list[tuple[list[int], float]]:
    """The likeliest prefixes and their scores, best first."""
    tree, prefixes = _Prefixes(blank), [0]
    # A prefix's score is split by how its alignments end, since only a blank lets a label repeat.
    in_blank: Array = np.zeros(1)
    in_label: Array = np.full(1, -np.inf)
    for step in steps:
        beams = np.arange(len(prefixes))
        last = np.array([tree.links[prefix][1] for prefix in prefixes], np.intp)
        totals = np.logaddexp(in_blank, in_label)

        # Each prefix with each class appended. The blank's column holds the unchanged prefix.
        to_label = totals[:, None] + step
        to_label[beams, last] = in_blank + step[last]
        to_label[:, blank] = in_label + step[last]
        to_blank = np.full_like(to_label, -np.inf)
        to_blank[:, blank] = totals + step[blank]

        places = {prefix: beam for beam, prefix in enumerate(prefixes)}
        for beam, prefix in enumerate(prefixes):
            parent, label = tree.links[prefix]
            if parent in places:
                twin = places[parent], label
                to_label[beam, blank] = np.logaddexp(to_label[beam, blank], to_label[twin])
                to_label[twin] = -np.inf

        scores = np.logaddexp(to_blank, to_label).ravel()
        best = np.argsort(-scores, kind="stable")[:width]
        best = best[scores[best] != -np.inf]
        in_blank, in_label = to_blank.ravel()[best], to_label.ravel()[best]
        prefixes = [
            prefixes[beam] if label == blank else tree.extended(prefixes[beam], label)
            for beam, label in (divmod(at, len(step)) for at in best.tolist())
        ]
    return list(
        zip(map(tree.labels, prefixes), np.logaddexp(in_blank, in_label).tolist(), strict=True)
    )
