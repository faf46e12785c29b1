"""The slopes of activation functions, each as a function of the activation's input."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ...core.stock import stock
from ...values.types import Array, Scalar
from ..precision import in_float32
from .transforms import RATIONAL_HEIGHT, RATIONAL_QUARTIC, rational_argument, rational_excess

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable

_SELU_SCALE = 1.0507009873554805
_SELU_ALPHA = 1.6732632423543772
_GELU_SCALE = math.sqrt(2 / math.pi)
_GELU_CUBIC = 0.044715
_FLAT = 1000  # Beyond this, slopes that settle exponentially have settled in every float type.
_BENT = 25  # The same for GELU, where the powers of x still fit float16.


def _sigmoid(x: Array) -> Array:
    with np.errstate(under="ignore"):
        return np.asarray(np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x))))


@in_float32
def sigmoid_derivative(x: Array) -> Array:
    with np.errstate(under="ignore"):
        decay = np.exp(-np.abs(x))
        return np.asarray(decay / (1 + decay) ** 2)


@in_float32
def tanh_derivative(x: Array) -> Array:
    return np.asarray(4 * sigmoid_derivative(2 * np.clip(x, -_FLAT, _FLAT)))


@in_float32
def tan_derivative(x: Array) -> Array:
    return np.asarray(1 / np.cos(x) ** 2)


@in_float32
def cube_derivative(x: Array) -> Array:
    return np.asarray(3 * x * x)


@in_float32
def pow_derivative(x: Array, exponent: Scalar) -> Array:
    power = float(exponent)
    return np.asarray(power * x ** (power - 1)) if power else np.zeros_like(x)


@in_float32
def softsign_derivative(x: Array) -> Array:
    with np.errstate(under="ignore"):
        return np.asarray(np.square(1 / (1 + np.abs(x))))


@in_float32
def swish_derivative(x: Array) -> Array:
    x = np.clip(x, -_FLAT, _FLAT)
    with np.errstate(under="ignore"):
        return np.asarray(_sigmoid(x) + x * sigmoid_derivative(x))


@in_float32
def gelu_derivative(x: Array) -> Array:
    return swish_derivative(1.702 * np.clip(x, -_FLAT, _FLAT))


@in_float32
def precise_gelu_derivative(x: Array) -> Array:
    x = np.clip(x, -_FLAT, _FLAT)
    with np.errstate(under="ignore"):
        inner = _GELU_SCALE * x * (1 + _GELU_CUBIC * x * x)
        inner_slope = _GELU_SCALE * (1 + 3 * _GELU_CUBIC * x * x)
        return np.asarray(_sigmoid(2 * inner) + x / 2 * inner_slope * tanh_derivative(inner))


def precise_gelu_derivative_gradient(grad: Variable, x: Variable) -> Gradients:
    x = stock.math.clip_by_value(x, -_BENT, _BENT)
    inner = _GELU_SCALE * x * (1 + _GELU_CUBIC * x * x)
    slope = _GELU_SCALE * (1 + 3 * _GELU_CUBIC * x * x)
    bend = 3 * _GELU_SCALE * _GELU_CUBIC * x - stock.math.tanh(inner) * slope * slope
    return {"x": grad * stock.legacy.tanh_derivative(inner) * (slope + x * bend)}


@in_float32
def mish_derivative(x: Array) -> Array:
    x = np.clip(x, -_FLAT, 21)  # from 21 up, the slope is 1 in every float type
    with np.errstate(under="ignore"):
        power = np.exp(x)
        excess = power * (power + 2)  # tanh(softplus(x)) is excess / (excess + 2)
        divisor = excess + 2
        return np.asarray((excess + 4 * x * (excess - power) / divisor) / divisor)


def mish_derivative_gradient(grad: Variable, x: Variable) -> Gradients:
    softplus, sigmoid = stock.nn.softplus(x), stock.nn.sigmoid(x)
    bend = 2 + x * (1 - sigmoid - 2 * stock.math.tanh(softplus) * sigmoid)
    return {"x": grad * stock.legacy.tanh_derivative(softplus) * sigmoid * bend}


@in_float32
def rational_tanh_derivative(x: Array) -> Array:
    m = rational_argument(x)
    with np.errstate(under="ignore"):
        denominator = 1 + rational_excess(m)
        slope = 1 + 2 * m + 4 * RATIONAL_QUARTIC * m * m * m
        return np.asarray(RATIONAL_HEIGHT * 2 / 3 * slope / denominator / denominator)


def rational_tanh_derivative_gradient(grad: Variable, x: Variable, output: Variable) -> Gradients:
    m = stock.math.abs(x) * (2 / 3)
    # Each polynomial in m is divided by the like power of 1 + m, so that none overflows.
    one = 1 / (1 + m)
    m = m * one
    denominator = one * one * (one * one + m * one + m * m) + RATIONAL_QUARTIC * m**4
    slope = one * one * (one + 2 * m) + 4 * RATIONAL_QUARTIC * m**3
    bend = 2 * one * one + 12 * RATIONAL_QUARTIC * m * m
    relative_change = one * (bend / slope - 2 * slope / denominator)
    return {"x": grad * output * stock.math.sign(x) * (2 / 3) * relative_change}


@in_float32
def rectified_tanh_derivative(x: Array) -> Array:
    return np.where(x > 0, tanh_derivative(x), 0)


@in_float32
def selu_derivative(x: Array) -> Array:
    with np.errstate(under="ignore"):
        return np.where(x > 0, _SELU_SCALE, _SELU_SCALE * _SELU_ALPHA * np.exp(np.minimum(x, 0)))


def hard_sigmoid_derivative(x: Array) -> Array:
    return np.where(np.abs(x) > 2.5, 0, 0.2).astype(x.dtype)


def hard_tanh_derivative(x: Array) -> Array:
    return np.asarray(np.abs(x) <= 1, x.dtype)


def leaky_relu_derivative(x: Array, alpha: Scalar) -> Array:
    return np.where(x >= 0, 1, float(alpha)).astype(x.dtype)
