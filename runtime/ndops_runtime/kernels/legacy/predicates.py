"""Comparisons of two scalars, which give one boolean."""

import numpy as np

from ...values.dtypes import BOOL
from ...values.specs import Size, TensorSpec
from ...values.types import Array


def _check_sizes(*sizes: Size) -> None:
    if 0 in sizes:
        raise ValueError("x and y must not be empty")


def predicate_specs(x: TensorSpec, y: TensorSpec) -> TensorSpec:
    _check_sizes(x.size, y.size)
    return TensorSpec((), BOOL)


def _compare_first(compare: np.ufunc, x: Array, y: Array) -> Array:
    _check_sizes(x.size, y.size)
    return np.asarray(compare(x.flat[0], y.flat[0]))


def eq_scalar(x: Array, y: Array) -> Array:
    return _compare_first(np.equal, x, y)


def neq_scalar(x: Array, y: Array) -> Array:
    return _compare_first(np.not_equal, x, y)


def gt_scalar(x: Array, y: Array) -> Array:
    return _compare_first(np.greater, x, y)


def gte_scalar(x: Array, y: Array) -> Array:
    return _compare_first(np.greater_equal, x, y)


def lt_scalar(x: Array, y: Array) -> Array:
    return _compare_first(np.less, x, y)


def lte_scalar(x: Array, y: Array) -> Array:
    return _compare_first(np.less_equal, x, y)
