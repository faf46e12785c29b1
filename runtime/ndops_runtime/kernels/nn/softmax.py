"""Softmax and its kin."""

import numpy as np

from ...specs import one_axis
from ...types import Array
from ..precision import in_float32

_BLOCK = 2**16  # elements that stay in cache through all four passes


@in_float32
def softmax(x: Array, axis: int) -> Array:
    scores = np.atleast_1d(x)
    axis = one_axis(axis, scores.ndim)
    result = np.empty(scores.shape, x.dtype)
    if x.size:
        step = len(scores) if axis == 0 else max(_BLOCK * len(scores) // x.size, 1)
        with np.errstate(over="ignore", under="ignore"):  # both end in a true 0
            for start in range(0, len(scores), step):
                block, out = scores[start : start + step], result[start : start + step]
                np.subtract(block, np.maximum.reduce(block, axis, keepdims=True), out=out)
                np.exp(out, out=out)
                out /= np.add.reduce(out, axis, keepdims=True)
    return result.reshape(x.shape)
