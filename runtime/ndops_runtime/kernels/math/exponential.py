"""Exponentials and logarithms."""

import numpy as np

from ...types import Array


def exp(x: Array) -> Array:
    return np.exp(x)


def log(x: Array) -> Array:
    return np.log(x)
