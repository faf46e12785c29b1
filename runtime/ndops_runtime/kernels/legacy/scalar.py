"""Arithmetic between a tensor and one number."""

from __future__ import annotations

import numpy as np

from ...values.specs import TensorSpec
from ...values.types import Array, Scalar
from ..math import arithmetic
from .elements import dtype_with_scalar, nearest_remainder, with_scalar


def scalar_op_specs(x: TensorSpec, scalar: Scalar | TensorSpec) -> TensorSpec:
    return TensorSpec(x.shape, dtype_with_scalar(x, scalar))


def add_scalar(x: Array, scalar: Scalar) -> Array:
    return np.add(*with_scalar(x, scalar))


def sub_scalar(x: Array, scalar: Scalar) -> Array:
    return np.subtract(*with_scalar(x, scalar))


def rsub_scalar(x: Array, scalar: Scalar) -> Array:
    x, number = with_scalar(x, scalar)
    return np.subtract(number, x)


def mul_scalar(x: Array, scalar: Scalar) -> Array:
    return np.multiply(*with_scalar(x, scalar))


def div_scalar(x: Array, scalar: Scalar) -> Array:
    return arithmetic.divide(*with_scalar(x, scalar))


def rdiv_scalar(x: Array, scalar: Scalar) -> Array:
    x, number = with_scalar(x, scalar)
    return arithmetic.divide(number, x)


def max_scalar(x: Array, scalar: Scalar) -> Array:
    return np.maximum(*with_scalar(x, scalar))


def min_scalar(x: Array, scalar: Scalar) -> Array:
    return np.minimum(*with_scalar(x, scalar))


def set_scalar(x: Array, scalar: Scalar) -> Array:
    x, number = with_scalar(x, scalar)
    return np.full(x.shape, number)


def fmod_scalar(x: Array, scalar: Scalar) -> Array:
    return arithmetic.fmod(*with_scalar(x, scalar))


def remainder_scalar(x: Array, scalar: Scalar) -> Array:
    return nearest_remainder(*with_scalar(x, scalar))


def pow_scalar(x: Array, scalar: Scalar) -> Array:
    return arithmetic.pow(*with_scalar(x, scalar))
