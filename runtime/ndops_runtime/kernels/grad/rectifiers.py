"""The gradients of the rectifier's variants."""

import numpy as np

from ...values.specs import TensorSpec
from ...values.types import Array
from ..gradient_tools.broadcasts import summed_to
from ..gradient_tools.inactive_units import zero_unless
from ..nn.activations import negative_part
from ..nn.rectifiers import SELU_ALPHA, SELU_SCALE, prelu_specs, slopes_for
from ..numerics.bit_selection import fast_where
from ..numerics.precision import in_float32
from .activations import pass_where, reshape_for


def relu6_bp(x: Array, grad_output: Array, cutoff: float) -> Array:
    return pass_where((x > cutoff) & (x < 6), grad_output)


@in_float32
def leaky_relu_bp(x: Array, grad_output: Array, alpha: float) -> Array:
    grad = reshape_for(x, grad_output)
    return fast_where(x < 0, alpha * grad, grad)


def thresholded_relu_bp(x: Array, grad_output: Array, threshold: float) -> Array:
    return pass_where(x > threshold, grad_output)


@np.errstate(under="ignore")
def _exponential_slope(x: Array, is_linear: Array, alpha: float) -> Array:
    return fast_where(is_linear, np.ones((), x.dtype), alpha * np.exp(negative_part(x)))


@in_float32
def elu_bp(x: Array, grad_output: Array, alpha: float) -> Array:
    return reshape_for(x, grad_output) * _exponential_slope(x, x >= 0, alpha)


@in_float32
def selu_bp(x: Array, grad_output: Array) -> Array:
    return SELU_SCALE * reshape_for(x, grad_output) * _exponential_slope(x, x > 0, SELU_ALPHA)


def crelu_bp(x: Array, grad_output: Array) -> Array:
    of_positive, of_negative = np.split(grad_output, 2, -1)
    return pass_where(x > 0, of_positive) - pass_where(x < 0, of_negative)


@in_float32
def prelu_bp(
    x: Array, alpha: Array, grad_output: Array, shared_axes: tuple[int, ...] | None
) -> tuple[Array, Array]:
    slopes, grad = slopes_for(x, alpha, shared_axes), reshape_for(x, grad_output)
    is_negative = x < 0
    grad_alpha = summed_to(zero_unless(grad, is_negative) * negative_part(x), slopes.shape)
    sloped = slopes * (grad if slopes.all() else zero_unless(grad, slopes != 0))
    return fast_where(is_negative, sloped, grad), grad_alpha.reshape(alpha.shape)


def prelu_bp_specs(
    x: TensorSpec, alpha: TensorSpec, shared_axes: tuple[int, ...] | None
) -> list[TensorSpec]:
    return [prelu_specs(x, alpha, shared_axes), alpha]
