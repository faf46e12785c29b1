"""Connectionist temporal classification: its loss, and a decoder."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.stock import stock
from ...values.specs import TensorSpec
from ...values.types import Array
from ..precision import in_float32
from .ctc_beams import Beams, Prefixes
from .ctc_lattice import (
    batch_size,
    blank_class,
    clamped_as_in_nd4j,
    cut_lengths,
    labelled_batch_size,
    lattice_of,
)
from .terms import surprisal

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable

_CANDIDATES = 2**16  # in one step of a search, which bounds its memory


@in_float32
def ctc_loss(
    labels: Array,
    log_probs: Array,
    label_lengths: Array,
    input_lengths: Array,
    blank: int,
    clamp: bool | None,
) -> Array:
    lattice = lattice_of(labels, log_probs, label_lengths, input_lengths, blank, clamp)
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
    clamp: bool | None,
) -> Gradients:
    """`ctc_loss_grad` includes the gradient of a log-softmax, which is taken out again."""
    base = stock.base

    def by_sequence(values: Variable) -> Variable:
        return base.reshape(values, (-1, 1, 1))

    # This leaves each alignment its share, and keeps the probabilities from overflowing.
    normalized = stock.nn.log_softmax(log_probs)
    slopes = stock.grad.ctc_loss_grad(
        labels, normalized, label_lengths, input_lengths, blank, clamp=clamp
    )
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
    clamp: bool | None,
) -> tuple[Array, Array, Array]:
    batch_size(log_probs, input_lengths=input_lengths)
    _check_widths(beam_width, top_paths)
    batch, time, classes = log_probs.shape
    sequences = np.zeros((batch, top_paths, time), input_lengths.dtype)
    scores = np.empty((batch, top_paths), log_probs.dtype)
    lengths = np.zeros((batch, top_paths), input_lengths.dtype)
    counts = cut_lengths(input_lengths, time, "input_lengths", clamp)
    blank = blank_class(blank, classes, clamp)
    together = max(_CANDIDATES // (beam_width * classes), 1)
    for start in range(0, batch, together):
        rows = slice(start, start + together)
        tree, beams = _search(log_probs[rows], counts[rows], blank, beam_width, normalize)
        scores[rows] = beams.scores()[:, :top_paths]
        sequences[rows], lengths[rows] = tree.spelled(beams.prefixes[:, :top_paths], time)
    # The search ranks a NaN below all else, and so would hide it.
    scores[(np.isnan(log_probs).any(2) & (np.arange(time) < counts[:, None])).any(1)] = np.nan
    return sequences, scores, lengths


ctc_loss_from_nd4j = ctc_beam_search_from_nd4j = clamped_as_in_nd4j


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
    if beam_width >= 2**31:
        raise ValueError(f"beam_width {beam_width} is too large")
    if not 1 <= top_paths <= beam_width:
        raise ValueError(f"top_paths must be from 1 to beam_width {beam_width}, not {top_paths}")


def _search(
    log_probs: Array, counts: Array, blank: int, width: int, normalize: bool
) -> tuple[Prefixes, Beams]:
    tree, beams = Prefixes(len(counts)), Beams.start(len(counts), width, blank)
    for at in range(counts.max()):
        rows = np.flatnonzero(counts > at)
        step = -surprisal(log_probs[rows, at], -1) if normalize else log_probs[rows, at]
        with np.errstate(under="ignore"):
            beams.advance(rows, step, blank, tree)
    return tree, beams
