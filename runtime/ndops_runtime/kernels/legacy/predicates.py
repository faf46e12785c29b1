"""Comparisons of two scalars. As in ND4J, a larger tensor stands for its first element."""

import numpy as np

from ...values.types import Array


def eq_scalar(x: Array, y: Array) -> Array:
    return np.asarray(x.flat[0] == y.flat[0])


def neq_scalar(x: Array, y: Array) -> Array:
    return np.asarray(x.flat[0] != y.flat[0])


def gt_scalar(x: Array, y: Array) -> Array:
    return np.asarray(x.flat[0] > y.flat[0])


def gte_scalar(x: Array, y: Array) -> Array:
    return np.asarray(x.flat[0] >= y.flat[0])


def lt_scalar(x: Array, y: Array) -> Array:
    return np.asarray(x.flat[0] < y.flat[0])


def lte_scalar(x: Array, y: Array) -> Array:
    return np.asarray(x.flat[0] <= y.flat[0])
