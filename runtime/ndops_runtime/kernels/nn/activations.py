"""Activation functions, element by element."""

import numpy as np

from ...types import Array


def relu(x: Array, cutoff: float) -> Array:
    return np.maximum(x, np.array(cutoff).astype(x.dtype))
