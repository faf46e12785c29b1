"""Gradient descent, plain and with momentum."""

import numpy as np

from ...values.types import Array
from ..numerics.precision import in_float32
from .adaptive import unbiased_rate
from .states import keeping_state
from .states import step_specs as step_specs


@in_float32
def sgd(gradient: Array, learning_rate: float) -> Array:
    return gradient * learning_rate


@keeping_state
def nesterovs(
    gradient: Array, velocity: Array, learning_rate: float, momentum: float
) -> tuple[Array, Array]:
    push = learning_rate * gradient
    velocity = momentum * velocity - push
    return push - momentum * velocity, velocity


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
    m = beta1 * m + (1 - beta1) * gradient
    v = beta2 * v + (1 - beta2) * gradient * gradient
    rate = unbiased_rate(learning_rate, beta1, beta2, iteration)
    return rate * m / (np.sqrt(v) + epsilon), v, m
