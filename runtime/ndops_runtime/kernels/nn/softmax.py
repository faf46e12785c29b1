"""Softmax and its logarithm."""

from __future__ import annotations

import numpy as np

from ...values.specs import one_axis
from ...values.types import Array
from ..numerics.accurate_sums import accurate_sum
from ..numerics.blocks import BLOCK, LARGE_BLOCK, MANY, row_blocks, unbuffered_rows
from ..numerics.precision import in_float32
from ..numerics.short_axes import reduce_unordered

_LEAST_UNSHIFTED = 2**12  # with fewer elements, checking the totals costs more than shifting
_LEAST_TOTAL = 2**-6  # with less, powers would underflow well before their probabilities do
_MOST_TOTAL = 2.0**120  # with more, its reciprocal would lose digits in float32
_NARROW = 32
_NEAR_ONE = 1 + 2**-7


def _shifted_softmax_to(out: Array, scores: Array, axis: int) -> None:
    """Store the softmax of any `scores` in `out`."""
    np.subtract(scores, np.maximum.reduce(scores, axis, keepdims=True), out=out)
    np.exp(out, out=out)
    # NumPy's own sum starts sooner, and is pairwise along the last axis.
    add = np.add.reduce if axis == out.ndim - 1 else accurate_sum
    out /= add(out, axis, keepdims=True)


def _softmax_of_rows_to(out: Array, scores: Array) -> None:
    """Write each row's softmax to `out`.

    Subtracting each row's maximum takes two more passes, so that is skipped until some block's
    exponentials leave the safe range.
    """
    ones, needs_shift = np.ones((scores.shape[1], 1), scores.dtype), False
    for rows in row_blocks(scores, size=LARGE_BLOCK):
        powers = out[rows]
        if not needs_shift:
            with np.errstate(invalid="ignore"):  # BLAS may raise the flag on an infinity
                totals = np.exp(scores[rows], out=powers) @ ones
            needs_shift = not (totals.min() >= _LEAST_TOTAL and totals.max() < _MOST_TOTAL)
        if needs_shift:
            _shifted_softmax_to(powers, scores[rows], 1)
        else:
            powers *= 1 / totals


@in_float32
def softmax(x: Array, axis: int) -> Array:
    scores = np.atleast_1d(x)
    axis = one_axis(axis, scores.ndim)
    result, width = np.empty(scores.shape, x.dtype), scores.shape[axis]
    # Longer rows need the pairwise sums of np.add to keep their digits.
    has_short_rows = axis == scores.ndim - 1 and width <= BLOCK
    with np.errstate(over="ignore", under="ignore"):  # both end in a true 0, or are checked for
        if scores.size >= _LEAST_UNSHIFTED and has_short_rows:
            with unbuffered_rows(width):
                _softmax_of_rows_to(result.reshape(-1, width), scores.reshape(-1, width))
        else:
            for rows in row_blocks(scores, (axis,)):
                _shifted_softmax_to(result[rows], scores[rows], axis)
    return result.reshape(x.shape)


@in_float32
def log_softmax(x: Array, axis: int) -> Array:
    scores = np.atleast_1d(x)
    return log_probabilities(scores, one_axis(axis, scores.ndim)).reshape(x.shape)


@np.errstate(under="ignore")
def log_probabilities(scores: Array, axis: int) -> Array:
    """The log-softmax of float32 or float64, along an axis that is counted from the first."""
    result, width = np.empty(scores.shape, scores.dtype), scores.shape[axis]
    if 0 < scores.size < MANY:
        _log_softmax_to(result, scores, axis)
    elif axis == scores.ndim - 1 and 0 < width <= _NARROW:
        lines, results = scores.reshape(-1, width), result.reshape(-1, width)
        for rows in row_blocks(lines):  # transposed, so that NumPy's inner loops are long
            turned = lines[rows].T.copy()
            results[rows] = _log_softmax_to(turned, turned, 0).T
    else:
        with unbuffered_rows(scores.shape[-1]):
            for rows in row_blocks(scores, (axis,), LARGE_BLOCK):
                _log_softmax_to(result[rows], scores[rows], axis)
    return result


def _log_softmax_to(out: Array, scores: Array, axis: int) -> Array:
    np.subtract(scores, reduce_unordered(np.maximum, scores, (axis,), keepdims=True), out=out)
    out -= _log_of_total(out, axis)
    return out


def _log_of_total(shifted: Array, axis: int) -> Array:
    """Return `log(sum(exp(shifted)))`, for scores whose maximum is 0.

    If one score leads by far, the sum is 1 plus terms that would round away, so it uses `log1p`.
    """
    powers = np.exp(shifted)
    totals = accurate_sum(powers, axis, keepdims=True)
    has_leader = totals < _NEAR_ONE
    if not np.count_nonzero(has_leader):
        return np.asarray(np.log(totals))
    powers *= shifted < 0
    return np.where(has_leader, np.log1p(accurate_sum(powers, axis, keepdims=True)), np.log(totals))
