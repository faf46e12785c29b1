"""Connectionist temporal classification: its loss, and a decoder."""

from __future__ import annotations

import numpy as np

from ...values.types import Array
from ..nn.softmax import log_softmax
from ..numerics.precision import in_float32
from .ctc_beams import Beams, Prefixes
from .ctc_lattice import (
    blank_class,
    cut_lengths,
    lattice_of,
)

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
    batch, time, classes = log_probs.shape
    sequences = np.zeros((batch, top_paths, time), input_lengths.dtype)
    scores = np.empty((batch, top_paths), log_probs.dtype)
    lengths = np.zeros((batch, top_paths), input_lengths.dtype)
    counts = cut_lengths(input_lengths, time, "input_lengths", clamp)
    blank = blank_class(blank, classes)
    together = max(_CANDIDATES // (beam_width * classes), 1)
    for start in range(0, batch, together):
        rows = slice(start, start + together)
        tree, beams = _search(log_probs[rows], counts[rows], blank, beam_width, normalize)
        scores[rows] = beams.scores()[:, :top_paths]
        sequences[rows], lengths[rows] = tree.labels_of(beams.prefixes[:, :top_paths], time)
    # The search ranks a NaN below all else, and so would hide it.
    scores[(np.isnan(log_probs).any(2) & (np.arange(time) < counts[:, None])).any(1)] = np.nan
    return sequences, scores, lengths


def ctc_loss_from_nd4j() -> dict[str, bool]:
    return {"clamp": True}


def _search(
    log_probs: Array, counts: Array, blank: int, width: int, normalize: bool
) -> tuple[Prefixes, Beams]:
    tree, beams = Prefixes(len(counts)), Beams.start(len(counts), width, blank)
    for at in range(counts.max()):
        rows = np.flatnonzero(counts > at)
        step = log_softmax(log_probs[rows, at], -1) if normalize else log_probs[rows, at]
        with np.errstate(under="ignore"):
            beams.advance(rows, step, blank, tree)
    return tree, beams
