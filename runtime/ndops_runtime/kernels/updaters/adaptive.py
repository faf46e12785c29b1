"""Updaters that give each element a step size of its own."""

import math

import numpy as np

from ...values.types import Array
from .states import keeping_state
from .states import step_specs as step_specs

_LEAST_MAXIMUM = 1e-32


def _running_mean(average: Array, latest: Array, decay: float) -> Array:
    return decay * average + (1 - decay) * latest


def _running_mean_square(average: Array, latest: Array, decay: float) -> Array:
    """Update a running mean of squares. The weight is applied first, so that less can overflow."""
    return decay * average + (1 - decay) * latest * latest


def _bias_correction(decay: float, iteration: int) -> float:
    """Return Adam's bias correction: the weight that a running mean has given to real values."""
    if not 0 <= decay < 1:
        raise ValueError(f"beta1 and beta2 must be at least 0 and below 1, not {decay}")
    return 1 - decay ** (iteration + 1)


def unbiased_rate(learning_rate: float, beta1: float, beta2: float, iteration: int) -> float:
    """The rate that makes up for both of Adam's averages having started from zero."""
    return (
        learning_rate
        * math.sqrt(_bias_correction(beta2, iteration))
        / _bias_correction(beta1, iteration)
    )


@keeping_state
def adagrad(
    gradient: Array, history: Array, learning_rate: float, epsilon: float
) -> tuple[Array, Array]:
    history = history + np.square(gradient)
    return learning_rate * gradient / (np.sqrt(history) + epsilon), history


@keeping_state
def rmsprop(
    gradient: Array, v: Array, learning_rate: float, decay: float, epsilon: float
) -> tuple[Array, Array]:
    v = _running_mean_square(v, gradient, decay)
    return learning_rate * gradient / (np.sqrt(v) + epsilon), v


@keeping_state
def adadelta(
    gradient: Array, v: Array, u: Array, rho: float, epsilon: float
) -> tuple[Array, Array, Array]:
    v = _running_mean_square(v, gradient, rho)
    update = gradient * np.sqrt((u + epsilon) / (v + epsilon))
    return update, v, _running_mean_square(u, update, rho)


@keeping_state
def adamax(
    gradient: Array,
    u: Array,
    m: Array,
    learning_rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    iteration: int,
) -> tuple[Array, Array, Array]:
    m = _running_mean(m, gradient, beta1)
    u = np.maximum(beta2 * u, np.abs(gradient)) + _LEAST_MAXIMUM
    divisor = u + epsilon if epsilon else u
    return learning_rate / _bias_correction(beta1, iteration) * m / divisor, u, m


def adamax_from_nd4j() -> dict[str, float]:
    return {"epsilon": 0.0}


@keeping_state
def adabelief(
    gradient: Array,
    s: Array,
    m: Array,
    learning_rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    iteration: int,
) -> tuple[Array, Array, Array]:
    m = _running_mean(m, gradient, beta1)
    s = _running_mean_square(s, gradient - m, beta2) + epsilon
    rate = unbiased_rate(learning_rate, beta1, beta2, iteration)
    return rate * m / (np.sqrt(s) + epsilon), s, m


@keeping_state
def amsgrad(
    gradient: Array,
    v: Array,
    m: Array,
    v_max: Array,
    learning_rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    iteration: int,
) -> tuple[Array, Array, Array, Array]:
    m = _running_mean(m, gradient, beta1)
    v = _running_mean_square(v, gradient, beta2)
    v_max = np.maximum(v_max, v)
    rate = unbiased_rate(learning_rate, beta1, beta2, iteration)
    return rate * m / (np.sqrt(v_max) + epsilon), v, m, v_max


@keeping_state
def nadam(
    gradient: Array,
    v: Array,
    m: Array,
    learning_rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    iteration: int,
) -> tuple[Array, Array, Array]:
    m = _running_mean(m, gradient, beta1)
    v = _running_mean_square(v, gradient, beta2)
    rate = learning_rate / _bias_correction(beta1, iteration)
    return rate * _running_mean(m, gradient, beta1) / (np.sqrt(v) + epsilon), v, m
