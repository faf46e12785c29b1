"""Activation functions, element by element."""

import numpy as np

from ...types import Array
from ..precision import in_float32


def relu(x: Array, cutoff: float) -> Array:
    return np.asarray(np.maximum(x, x.dtype.type(cutoff)))


@in_float32
def sigmoid(x: Array) -> Array:
    result = np.negative(x, out=np.empty_like(x))
    with np.errstate(over="ignore", under="ignore"):  # these end in a true 0 or 1
        np.exp(result, out=result)
        result += 1
        return np.reciprocal(result, out=result)
