"""Circular and hyperbolic functions."""

import numpy as np

from ...types import Array


def tanh(x: Array) -> Array:
    return np.tanh(x)
