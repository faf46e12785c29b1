"""Optimizers for `Graph.fit`. Each runs one of the catalogue's updater ops."""

from __future__ import annotations

import abc
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..core.stock import stock
from ..values.types import Array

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


@dataclass(frozen=True)
class AdaMax(Optimizer):
    """Adam with the largest recent gradient as its divisor."""

    learning_rate: float = 1e-3
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    state_names = ("M", "V")

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        settings = self.learning_rate, self.beta1, self.beta2, self.epsilon
        update, u, m = stock.updaters.adamax(
            gradient, state["V"], state["M"], *settings, iteration=iteration
        )
        return update, {"M": m, "V": u}


@dataclass(frozen=True)
class AdaBelief(Optimizer):
    """Adam with the gradient's spread about its average as the divisor."""

    learning_rate: float = 1e-3
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-14
    state_names = ("M", "S")

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        settings = self.learning_rate, self.beta1, self.beta2, self.epsilon
        update, s, m = stock.updaters.adabelief(
            gradient, state["S"], state["M"], *settings, iteration=iteration
        )
        return update, {"M": m, "S": s}


@dataclass(frozen=True)
class AMSGrad(Optimizer):
    """Adam with a divisor that never shrinks."""

    learning_rate: float = 1e-3
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    state_names = ("M", "V", "V_HAT")

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        settings = self.learning_rate, self.beta1, self.beta2, self.epsilon
        update, v, m, v_max = stock.updaters.amsgrad(
            gradient, state["V"], state["M"], state["V_HAT"], *settings, iteration=iteration
        )
        return update, {"M": m, "V": v, "V_HAT": v_max}


@dataclass(frozen=True)
class Nadam(Optimizer):
    """Adam with Nesterov's look ahead. As in ND4J, its early steps are larger than Adam's."""

    learning_rate: float = 1e-3
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    state_names = ("M", "V")

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        settings = self.learning_rate, self.beta1, self.beta2, self.epsilon
        update, v, m = stock.updaters.nadam(
            gradient, state["V"], state["M"], *settings, iteration=iteration
        )
        return update, {"M": m, "V": v}


@dataclass(frozen=True)
class AdaGrad(Optimizer):
    """Steps that shrink as squared gradients add up."""

    learning_rate: float = 0.1
    epsilon: float = 1e-6
    state_names = ("grad",)

    def initial_state(self, gradient: Array) -> State:
        return {"grad": np.full_like(gradient, self.epsilon)}

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        update, history = stock.updaters.adagrad(
            gradient, state["grad"], self.learning_rate, self.epsilon
        )
        return update, {"grad": history}


@dataclass(frozen=True)
class RMSProp(Optimizer):
    """Steps divided by the root of a running average of squared gradients."""

    learning_rate: float = 0.1
    decay: float = 0.95
    epsilon: float = 1e-8
    state_names = ("G",)

    def initial_state(self, gradient: Array) -> State:
        return {"G": np.full_like(gradient, self.epsilon)}

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        update, v = stock.updaters.rmsprop(
            gradient, state["G"], self.learning_rate, self.decay, self.epsilon
        )
        return update, {"G": v}


@dataclass(frozen=True)
class AdaDelta(Optimizer):
    """Steps that take their size from past steps, with no learning rate."""

    rho: float = 0.95
    epsilon: float = 1e-6
    state_names = ("msg", "msdx")

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        update, v, u = stock.updaters.adadelta(
            gradient, state["msg"], state["msdx"], self.rho, self.epsilon
        )
        return update, {"msg": v, "msdx": u}
