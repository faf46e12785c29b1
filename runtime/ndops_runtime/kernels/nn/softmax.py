"""Softmax and its kin."""

import numpy as np

from ...specs import one_axis
from ...types import Array
from ..precision import in_float32
from .blocks import row_blocks


def softmax_to(out: Array, scores: Array, axis: int) -> None:
    """Store the softmax of `scores` in `out`, which may be the same array."""
    with np.errstate(over="ignore", under="ignore"):  # both end in a true 0
        np.subtract(scores, np.maximum.reduce(scores, axis, keepdims=True), out=out)
        np.exp(out, out=out)
        out /= np.add.reduce(out, axis, keepdims=True)


@in_float32
def softmax(x: Array, axis: int) -> Array:
    scores = np.atleast_1d(x)
    axis = one_axis(axis, scores.ndim)
    result = np.empty(scores.shape, x.dtype)
    for rows in row_blocks(scores, (axis,)):
        softmax_to(result[rows], scores[rows], axis)
    return result.reshape(x.shape)


@in_float32
def log_softmax(x: Array, axis: int) -> Array:
    scores = np.atleast_1d(x)
    axis = one_axis(axis, scores.ndim)
    result = np.empty(scores.shape, x.dtype)
    for rows in row_blocks(scores, (axis,)):
        block, out = scores[rows], result[rows]
        np.subtract(block, np.maximum.reduce(block, axis, keepdims=True), out=out)
        with np.errstate(under="ignore"):
            out -= np.log(np.add.reduce(np.exp(out), axis, keepdims=True))
    return result.reshape(x.shape)
