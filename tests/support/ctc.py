"""Arguments for the CTC ops, and their definition by brute force."""

import collections
import itertools

import numpy as np
from scipy.special import log_softmax

from tests.support.draws import Draws


def log_probs(draw, *shape, dtype=np.float64):
    return log_softmax(draw.normal(*shape), axis=-1).round(4).astype(dtype)


def ctc_calls():
    draw = Draws("ctc_loss")
    for labels, shape, label_lengths, steps, blank, index, dtype in [
        ([[1, 2, 0], [2, 2, 1]], (2, 5, 3), [2, 3], [5, 5], 0, np.int32, np.float64),
        ([[0, 1], [1, 0], [1, 1]], (3, 4, 3), [2, 1, 2], [3, 2, 4], 2, np.int64, np.float32),
        ([[3, 0, 2]], (1, 4, 4), [7], [9], 1, np.int32, np.float64),
    ]:
        scores = log_probs(draw, *shape, dtype=dtype)
        yield index(labels), scores, index(label_lengths), index(steps), blank


def spelled(steps, blank):
    """The probability of every label sequence, summed over all paths through `steps`."""
    totals = collections.defaultdict(float)
    for path in itertools.product(range(steps.shape[1]), repeat=len(steps)):
        labels = tuple(label for label, _ in itertools.groupby(path) if label != blank)
        totals[labels] += np.exp(sum(step[label] for step, label in zip(steps, path, strict=True)))
    return totals
