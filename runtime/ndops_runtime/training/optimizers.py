"""Optimizers for `Graph.fit`. Each runs one of the catalogue's updater ops."""

# Annotations are not postponed here, since `ndops.optimizers` lacks the names that they use.
import abc
import copy
import dataclasses
import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ..errors import GraphError
from ..ops.catalogue import catalogue
from ..public_paths import public
from ..values.types import Array
from .schedules import Setting, value_of
from .setting_checks import check_fields, check_number

State = dict[str, Array]

_SCHEDULED = ("learning_rate", "momentum", "l1", "l2", "weight_decay")
_SHARES = ("beta1", "beta2", "decay", "rho")


@public("ndops.optimizers")
class Optimizer(abc.ABC):
    """Turns gradients into updates. It holds only settings; the graph keeps the state."""

    state_names: ClassVar[tuple[str, ...]] = ()
    """The arrays kept for each variable, under the keys of a SameDiff file."""

    def initial_state(self, gradient: Array) -> State:
        return {name: np.zeros_like(gradient) for name in self.state_names}

    @abc.abstractmethod
    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        """What to subtract from a variable, and its next state. Iterations count from 0."""


@dataclass(frozen=True, repr=False)
class Updater(Optimizer):
    """What ndops' own optimizers share: schedules, and ND4J's regularization."""

    _: KW_ONLY
    l1: Setting = 0.0
    """Adds `l1 * sign(w)` to the gradient."""
    l2: Setting = 0.0
    """Adds `l2 * w` to the gradient."""
    weight_decay: Setting = 0.0
    """Adds `learning_rate * weight_decay * w` to the update."""
    decay_by_rate: bool = True
    """False leaves the learning rate out of that."""
    maximize: bool = False
    """Whether the update is added to the variable."""

    def __post_init__(self) -> None:
        check_fields(self)
        for name in (*_SCHEDULED, *_SHARES, "epsilon"):
            value = getattr(self, name, 0)
            if not (name in _SCHEDULED and callable(value)):
                self._check(name, value)

    def _check(self, name: str, value: object) -> None:
        check_number(type(self).__name__, name, value, below=1 if name in _SHARES else math.inf)
        if name == "momentum" and value > 1:  # type: ignore[operator]
            raise GraphError(f"{type(self).__name__}: momentum must be at most 1, not {value}")

    def __repr__(self) -> str:
        fields = sorted(dataclasses.fields(self), key=lambda field: bool(field.kw_only))
        shown = (
            f"{field.name}={getattr(self, field.name)!r}"
            for field in fields
            if not field.kw_only or getattr(self, field.name) != field.default
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    def at(self, iteration: int, epoch: int = 0) -> Self:
        """The optimizer with the value that each of its schedules has then."""
        scheduled = [name for name in _SCHEDULED if callable(getattr(self, name, None))]
        fixed = copy.copy(self) if scheduled else self
        for name in scheduled:
            value = value_of(getattr(self, name), iteration, epoch)
            self._check(name, value)
            object.__setattr__(fixed, name, float(value))
        return fixed

    def _now(self, name: str, iteration: int) -> float:
        return value_of(getattr(self, name, 1.0), iteration, 0)

    def regularized_step(
        self, weight: Array, gradient: Array, state: State, iteration: int
    ) -> tuple[Array, State]:
        """`step`, with the regularization before and after it."""
        if self.l1:
            gradient = gradient + self._now("l1", iteration) * np.sign(weight)
        if self.l2:
            gradient = gradient + self._now("l2", iteration) * weight
        update, state = self.step(gradient, state, iteration)
        if self.weight_decay:
            rate = self._now("learning_rate", iteration) if self.decay_by_rate else 1
            update = update + rate * self._now("weight_decay", iteration) * weight
        return -update if self.maximize else update, state


def _run(
    updater: Callable[..., Any],
    gradient: Array,
    state: State,
    keys: str,
    *args: float,
    **kwargs: float,
) -> tuple[Array, State]:
    """Call an updater op. `keys` names the arrays of the state, in the op's order."""
    update, *following = updater(gradient, *[state[key] for key in keys.split()], *args, **kwargs)
    return update, state | dict(zip(keys.split(), following, strict=True))


@public("ndops.optimizers")
@dataclass(frozen=True, repr=False)
class SGD(Updater):
    """Plain gradient descent."""

    learning_rate: Setting = 1e-3

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        return catalogue.updaters.sgd(gradient, self._now("learning_rate", iteration)), state


@public("ndops.optimizers")
@dataclass(frozen=True, repr=False)
class Momentum(Updater):
    """Gradient descent with Nesterov's momentum, the only kind that ND4J has."""

    learning_rate: Setting = 0.1
    momentum: Setting = 0.9
    state_names = ("V",)

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        settings = self._now("learning_rate", iteration), self._now("momentum", iteration)
        return _run(catalogue.updaters.nesterovs, gradient, state, "V", *settings)


@dataclass(frozen=True, repr=False)
class _WithMoments(Updater):
    learning_rate: Setting = 1e-3
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    state_names: ClassVar[tuple[str, ...]] = ("M", "V")

    def _settings(self, iteration: int) -> dict[str, float]:
        return {
            "learning_rate": self._now("learning_rate", iteration),
            "beta1": self.beta1,
            "beta2": self.beta2,
            "epsilon": self.epsilon,
            "iteration": iteration,
        }


@public("ndops.optimizers")
@dataclass(frozen=True, repr=False)
class Adam(_WithMoments):
    """Steps scaled by running averages of the gradient and of its square."""

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        return _run(catalogue.updaters.adam, gradient, state, "V M", **self._settings(iteration))


@public("ndops.optimizers")
@dataclass(frozen=True, repr=False)
class AdaMax(_WithMoments):
    """Adam with the largest recent gradient as its divisor. Java does not add `epsilon` to it."""

    epsilon: float = 0.0

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        return _run(catalogue.updaters.adamax, gradient, state, "V M", **self._settings(iteration))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"adds_epsilon": True}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        """Pickles of formats 1 and 2 lack `adds_epsilon`, and their epsilon had no effect."""
        adds_epsilon = fields.pop("adds_epsilon", False)
        vars(self).update(fields if adds_epsilon else fields | {"epsilon": 0.0})


@public("ndops.optimizers")
@dataclass(frozen=True, repr=False)
class AdaBelief(_WithMoments):
    """Adam with the gradient's spread about its average as the divisor."""

    epsilon: float = 1e-14
    state_names = ("M", "S")

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        return _run(
            catalogue.updaters.adabelief, gradient, state, "S M", **self._settings(iteration)
        )


@public("ndops.optimizers")
@dataclass(frozen=True, repr=False)
class AMSGrad(_WithMoments):
    """Adam with a divisor that never shrinks."""

    state_names = ("M", "V", "V_HAT")

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        return _run(
            catalogue.updaters.amsgrad, gradient, state, "V M V_HAT", **self._settings(iteration)
        )


@public("ndops.optimizers")
@dataclass(frozen=True, repr=False)
class Nadam(_WithMoments):
    """Adam with Nesterov's look ahead. As in ND4J, its early steps are larger than Adam's."""

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        return _run(catalogue.updaters.nadam, gradient, state, "V M", **self._settings(iteration))


@public("ndops.optimizers")
@dataclass(frozen=True, repr=False)
class AdaGrad(Updater):
    """Steps that shrink as squared gradients add up."""

    learning_rate: Setting = 0.1
    epsilon: float = 1e-6
    state_names = ("grad",)

    def initial_state(self, gradient: Array) -> State:
        return {"grad": np.full_like(gradient, self.epsilon)}

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        rate = self._now("learning_rate", iteration)
        return _run(catalogue.updaters.adagrad, gradient, state, "grad", rate, self.epsilon)


@public("ndops.optimizers")
@dataclass(frozen=True, repr=False)
class RMSProp(Updater):
    """Steps divided by the root of a running average of squared gradients."""

    learning_rate: Setting = 0.1
    decay: float = 0.95
    epsilon: float = 1e-8
    state_names = ("G",)

    def initial_state(self, gradient: Array) -> State:
        return {"G": np.full_like(gradient, self.epsilon)}

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        rate = self._now("learning_rate", iteration)
        return _run(
            catalogue.updaters.rmsprop, gradient, state, "G", rate, self.decay, self.epsilon
        )


@public("ndops.optimizers")
@dataclass(frozen=True, repr=False)
class AdaDelta(Updater):
    """Steps that take their size from past steps, with no learning rate."""

    rho: float = 0.95
    epsilon: float = 1e-6
    state_names = ("msg", "msdx")

    def step(self, gradient: Array, state: State, iteration: int) -> tuple[Array, State]:
        return _run(
            catalogue.updaters.adadelta, gradient, state, "msg msdx", self.rho, self.epsilon
        )
