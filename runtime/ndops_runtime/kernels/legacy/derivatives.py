"""The slopes of activation functions, each as a function of the activation's input."""

from __future__ import annotations

import math

import numpy as np

from ...values.types import Array, Scalar
from ..math import arithmetic
from ..nn.activations import RATIONAL_HEIGHT, RATIONAL_QUARTIC
from ..nn.rectifiers import SELU_ALPHA, SELU_SCALE
from ..numerics.precision import in_float32

_GELU_SCALE = math.sqrt(2 / math.pi)
_GELU_CUBIC = 0.044715
_FLAT = 1000  # Beyond this, the slopes of sigmoid and its relatives are constant in any dtype.


def _sigmoid(x: Array) -> Array:
    return np.asarray(np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x))))


@in_float32
@np.errstate(under="ignore")
def sigmoid_derivative(x: Array) -> Array:
    decay = np.exp(-np.abs(x))
    return np.asarray(decay / (1 + decay) ** 2)


@in_float32
def tanh_derivative(x: Array) -> Array:
    return np.asarray(4 * sigmoid_derivative(2 * np.minimum(np.abs(x), _FLAT)))


@in_float32
def pow_derivative(x: Array, exponent: Scalar) -> Array:
    power = float(exponent)
    return power * arithmetic.pow(x, np.asarray(power - 1, x.dtype)) if power else np.zeros_like(x)


@in_float32
@np.errstate(under="ignore")
def softsign_derivative(x: Array) -> Array:
    return np.asarray(np.square(1 / (1 + np.abs(x))))


@in_float32
@np.errstate(under="ignore")
def swish_derivative(x: Array) -> Array:
    x = np.clip(x, -_FLAT, _FLAT)
    return np.asarray(_sigmoid(x) + x * sigmoid_derivative(x))


@in_float32
def gelu_derivative(x: Array) -> Array:
    return swish_derivative(1.702 * np.clip(x, -_FLAT, _FLAT))


@in_float32
@np.errstate(under="ignore")
def precise_gelu_derivative(x: Array) -> Array:
    x = np.clip(x, -_FLAT, _FLAT)
    inner = _GELU_SCALE * x * (1 + _GELU_CUBIC * x * x)
    inner_slope = _GELU_SCALE * (1 + 3 * _GELU_CUBIC * x * x)
    return np.asarray(_sigmoid(2 * inner) + x / 2 * inner_slope * tanh_derivative(inner))


@in_float32
@np.errstate(under="ignore")
def mish_derivative(x: Array) -> Array:
    x = np.clip(x, -_FLAT, 21)  # from 21 up, the slope is 1 in every float type
    power = np.exp(x)
    excess = power * (power + 2)  # tanh(softplus(x)) is excess / (excess + 2)
    divisor = excess + 2
    return np.asarray((excess + 4 * x * (excess - power) / divisor) / divisor)


@in_float32
@np.errstate(under="ignore")
def rational_tanh_derivative(x: Array) -> Array:
    # Clip the magnitude where the curve is already flat, so that its powers stay finite.
    m = np.minimum(np.abs(x) * (2 / 3), 1e9 if x.itemsize == 4 else 1e70)
    scaled_square = RATIONAL_QUARTIC * m * m
    denominator = 1 + m * (1 + m * (1 + scaled_square))
    slope = 1 + m * (2 + 4 * scaled_square)
    return np.asarray(RATIONAL_HEIGHT * 2 / 3 * slope / denominator / denominator)


@in_float32
@np.errstate(under="ignore")
def selu_derivative(x: Array) -> Array:
    return np.where(x > 0, SELU_SCALE, SELU_SCALE * SELU_ALPHA * np.exp(np.minimum(x, 0)))


def leaky_relu_derivative(x: Array, alpha: Scalar) -> Array:
    return np.where(x >= 0, 1, float(alpha)).astype(x.dtype)


@in_float32
def tan_derivative(x: Array) -> Array:
    return np.asarray(1 / np.square(np.cos(x)))


@in_float32
def cube_derivative(x: Array) -> Array:
    return np.asarray(3 * x * x)


def hard_sigmoid_derivative(x: Array) -> Array:
    return np.where(np.abs(x) > 2.5, 0, 0.2).astype(x.dtype)


def hard_tanh_derivative(x: Array) -> Array:
    return np.asarray(np.abs(x) <= 1, x.dtype)
