"""Activation functions, element by element."""

import numpy as np

from ...types import Array


def relu(x: Array, cutoff: float) -> Array:
    return np.asarray(np.maximum(x, x.dtype.type(cutoff)))
