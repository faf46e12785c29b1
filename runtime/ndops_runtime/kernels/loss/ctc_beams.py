"""Prefix beam search over a batch of sequences, a step at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...values.types import Array

_NONE = -1


class Prefixes:
    """Numbers the label sequences, so that extending a long one costs no more than a short one.

    The numbers below `batch` stand for the empty prefix of each example.
    """

    def __init__(self, batch: int) -> None:
        self._batch = batch
        self._numbers: dict[tuple[int, int], int] = {}

    def extend(self, prefixes: Array, labels: Array) -> list[int]:
        numbers = self._numbers
        links = zip(prefixes.tolist(), labels.tolist(), strict=True)
        return [numbers.setdefault(link, self._batch + len(numbers)) for link in links]

    def labels_of(self, prefixes: Array, time: int) -> tuple[Array, Array]:
        """Return the labels of each prefix, padded with zeros to `time`, and their number."""
        links = np.array([(_NONE, 0)] * self._batch + list(self._numbers), np.intp)
        backwards = np.zeros((*prefixes.shape, time), np.intp)
        lengths = np.zeros(prefixes.shape, np.intp)
        for at in range(time):
            goes_on = prefixes >= self._batch
            backwards[goes_on, at] = links[prefixes[goes_on], 1]
            prefixes = np.where(goes_on, links[prefixes, 0], prefixes)
            lengths += goes_on
        # Negative places wrap round to the padding.
        return np.take_along_axis(backwards, lengths[..., None] - 1 - np.arange(time), -1), lengths


class Beams(NamedTuple):
    """The likeliest prefixes, best first. Each field is [batch, width]."""

    prefixes: Array
    """-1 for a beam that is not in use."""
    parents: Array
    """Each prefix without its last label."""
    last: Array
    in_blank: Array
    """The score of the alignments that end in a blank, after which a label may repeat."""
    in_label: Array

    @classmethod
    def start(cls, batch: int, width: int, blank: int) -> Beams:
        prefixes, parents = np.full((2, batch, width), _NONE)
        in_blank, in_label = np.full((2, batch, width), -np.inf)
        prefixes[:, 0], in_blank[:, 0] = np.arange(batch), 0
        return cls(prefixes, parents, np.full((batch, width), blank), in_blank, in_label)

    def scores(self) -> Array:
        return np.asarray(np.logaddexp(self.in_blank, self.in_label))

    def advance(self, rows: Array, step: Array, blank: int, tree: Prefixes) -> None:
        """Take `rows` through one step, whose log-probabilities are [rows, classes]."""
        after = Beams(*(field.take(rows, 0) for field in self)).after(step, blank, tree)
        for field, values in zip(self, after, strict=True):
            field[rows] = values

    def after(self, step: Array, blank: int, tree: Prefixes) -> Beams:
        (batch, width), classes = self.prefixes.shape, step.shape[1]
        rows, totals = np.arange(batch)[:, None], self.scores()
        repeated = step[rows, self.last]

        # Each prefix with each class appended. The blank's column holds the unchanged prefix.
        scores = totals[..., None] + step[:, None]
        scores[rows, np.arange(width), self.last] = self.in_blank + repeated
        in_blank, in_label = totals + step[:, blank, None], self.in_label + repeated

        row, beam, parent_beam = self._with_parents()
        twins = row, parent_beam, self.last[row, beam]
        in_label[row, beam] = np.logaddexp(in_label[row, beam], scores[twins])
        scores[twins] = -np.inf
        scores[..., blank] = np.logaddexp(in_blank, in_label)

        best = np.argsort(-scores.reshape(batch, -1), kind="stable")[:, :width]
        best += rows * (width * classes)
        source, label = np.divmod(best, classes)
        chosen, is_kept = scores.take(best), label == blank
        prefixes = np.where(chosen == -np.inf, _NONE, self.prefixes.take(source))
        is_used = prefixes != _NONE
        is_new = is_used & ~is_kept
        parents = np.where(is_used & is_kept, self.parents.take(source), prefixes)
        prefixes[is_new] = tree.extend(parents[is_new], label[is_new])
        return Beams(
            prefixes,
            parents,
            np.where(is_kept, self.last.take(source), label),
            np.where(is_kept, in_blank.take(source), -np.inf),
            np.where(is_kept, in_label.take(source), chosen),
        )

    def _with_parents(self) -> tuple[Array, Array, Array]:
        """Find the beams whose parent prefix is also a beam.

        Give their rows, them and the parents.
        """
        prefixes = self.prefixes.ravel()
        order = np.argsort(prefixes)
        places = order.take(np.searchsorted(prefixes[order], self.parents), mode="clip")
        row, beam = np.nonzero((prefixes[places] == self.parents) & (self.parents != _NONE))
        return row, beam, places[row, beam] % self.prefixes.shape[1]
