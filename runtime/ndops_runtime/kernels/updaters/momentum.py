"""Gradient descent, plain and with momentum."""

import numpy as np

from ...values.specs import TensorSpec, same_shape
from ...values.types import Array
from ..precision import in_float32
from .adaptive import unbiased_rate
from .states import check_states as check_states
from .states import keeping_state, step_specs


@in_float32
def sgd(gradient: Array, learning_rate: float) -> Array:
    return gradient * learning_rate


@keeping_state
def nesterovs(
    gradient: Array, velocity: Array, learning_rate: float, momentum: float
) -> tuple[Array, Array]:
    check_states(gradient, velocity=velocity)
    push = learning_rate * gradient
    velocity = momentum * velocity - push
    return push - momentum * velocity, velocity


def nesterovs_specs(gradient: TensorSpec, velocity: TensorSpec) -> list[TensorSpec]:
    return step_specs(gradient, velocity=velocity)


@keeping_state
def adam(
    gradient: Array,
    v: Array,
    m: Array,
    learning_rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    iteration: int,
) -> tuple[Array, Array, Array]:
    check_states(gradient, v=v, m=m)
    m = beta1 * m + (1 - beta1) * gradient
    v = beta2 * v + (1 - beta2) * gradient * gradient
    rate = unbiased_rate(learning_rate, beta1, beta2, iteration)
    return rate * m / (np.sqrt(v) + epsilon), v, m


def adam_specs(gradient: TensorSpec, v: TensorSpec, m: TensorSpec) -> list[TensorSpec]:
    return step_specs(gradient, v=v, m=m)


@in_float32
def apply_sgd(x: Array, gradient: Array, learning_rate: float) -> Array:
    check_states(gradient, x=x)
    return x - learning_rate * gradient


def apply_sgd_specs(x: TensorSpec, gradient: TensorSpec) -> TensorSpec:
    return TensorSpec(same_shape(x.shape, gradient.shape, "x"), x.dtype)
