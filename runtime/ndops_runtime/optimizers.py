"""Optimizers for `Graph.fit`. Each runs one of the catalogue's updater ops."""

from __future__ import annotations

import abc
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .stock import stock
from .types import Array

State = dict[str, Array]


class Optimizer(abc.ABC):
    """Turns gradients into updates. It holds only settings; the graph keeps the state."""

    state_names: ClassVar[tuple[str, ...]] = ()
    """The arrays kept for each variable, under the keys of a SameDiff file."""

    def initial_state(self, gradient: Array) -> State:
        return {name: np.zeros_like(gradient) for name in self.state_names}

    @abc.abstractmethod
    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        """What to subtract from a variable, and its next state. Iterations count from 0."""


@dataclass(frozen=True)
class SGD(Optimizer):
    """Plain gradient descent."""

    learning_rate: float = 1e-3

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        return stock.updaters.sgd(gradient, self.learning_rate), state


@dataclass(frozen=True)
class Momentum(Optimizer):
    """Gradient descent with Nesterov's momentum, the only kind that ND4J has."""

    learning_rate: float = 0.1
    momentum: float = 0.9
    state_names = ("V",)

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        update, velocity = stock.updaters.nesterovs(
            gradient, state["V"], self.learning_rate, self.momentum
        )
        return update, {"V": velocity}


@dataclass(frozen=True)
class Adam(Optimizer):
    """Steps scaled by running averages of the gradient and of its square."""

    learning_rate: float = 1e-3
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    state_names = ("M", "V")

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        settings = self.learning_rate, self.beta1, self.beta2, self.epsilon
        update, v, m = stock.updaters.adam(
            gradient, state["V"], state["M"], *settings, iteration=iteration
        )
        return update, {"M": m, "V": v}
