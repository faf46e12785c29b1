"""The activations that a recurrent cell may use, with their derivatives."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...ops.catalogue import catalogue
from ...values.types import Array
from ..grad import activations, rectifiers

USUAL_CONSTANTS: dict[str, tuple[float, ...]] = {
    "tanh": (),
    "relu": (),
    "sigmoid": (),
    "affine": (1.0, 0.0),
    "leaky_relu": (0.01,),
    "thresholded_relu": (1.0,),
    "scaled_tanh": (1.0, 1.0),
    "hard_sigmoid": (),
    "elu": (1.0,),
    "softsign": (),
    "softplus": (),
}
"""The default alpha and beta of each activation, as far as it has them."""

NAMES = tuple(USUAL_CONSTANTS)
"""The activations, in the order of ND4J's codes."""

ROLES, LABELS = ("gate", "cell", "output"), ("alpha", "beta")

_GRADIENT_KERNELS: dict[str, Callable[..., Array]] = {
    "leaky_relu": rectifiers.leaky_relu_bp,
    "thresholded_relu": rectifiers.thresholded_relu_bp,
    "hard_sigmoid": activations.hard_sigmoid_bp,
    "elu": rectifiers.elu_bp,
    "softsign": activations.softsign_bp,
    "softplus": activations.softplus_bp,
}


def sigmoid(x: Array, out: Array | None = None) -> Array:
    """The logistic function, by way of tanh, which is fast and cannot overflow."""
    half = np.array(0.5, x.dtype)  # so that NumPy need not convert 0.5 three times
    y: Array = np.multiply(x, half, out)
    np.tanh(y, y)
    y *= half
    y += half
    return y


class Activation(NamedTuple):
    name: str
    alpha: float = 0.0
    beta: float = 0.0

    @property
    def constants(self) -> tuple[float, ...]:
        """Alpha and beta, as far as this activation uses them."""
        return (self.alpha, self.beta)[: len(USUAL_CONSTANTS[self.name])]

    def apply(self, x: Array, out: Array) -> Array:
        """Write the activation of `x` to `out`, which may be `x`, and return `out`."""
        match self.name:
            case "sigmoid":
                return sigmoid(x, out)
            case "tanh":
                return np.tanh(x, out=out)
            case "relu":
                return np.maximum(x, 0, out=out)
        out[...] = self.by_ops(x)
        return out

    def by_ops(self, x: Any) -> Any:
        """The activation of an array or a Variable."""
        name, alpha, beta = self
        forms: dict[str, Callable[[], Any]] = {
            "tanh": lambda: catalogue.math.tanh(x),
            "affine": lambda: alpha * x + beta,
            # ONNX's hard sigmoid, which has an alpha and a beta.
            "clipped_affine": lambda: catalogue.math.clip_by_value(alpha * x + beta, 0, 1),
            "leaky_relu": lambda: catalogue.nn.leaky_relu(x, alpha=alpha),
            "thresholded_relu": lambda: catalogue.nn.thresholded_relu(x, threshold=alpha),
            "scaled_tanh": lambda: alpha * catalogue.math.tanh(beta * x),
            "elu": lambda: catalogue.nn.elu(x, alpha=alpha),
        }
        return forms.get(name, lambda: getattr(catalogue.nn, name)(x))()

    def derivative(self, x: Array, y: Array) -> Array:
        """The slope at `x`, where the activation is `y`, as a new array."""
        name, alpha, beta = self
        match name:
            case "sigmoid":
                slope = 1 - y
                slope *= y
            case "tanh":
                slope = 1 - y * y
            case "relu":
                slope = x > 0
            case "affine":
                slope = np.full_like(x, alpha)
            case "scaled_tanh":
                slope = alpha * beta * (1 - np.tanh(beta * x) ** 2)
            case _:
                slope = _GRADIENT_KERNELS[name](x, np.ones((), x.dtype), *self.constants)
        return np.asarray(slope, x.dtype)


def read_activation(options: Mapping[str, Any], role: str) -> Activation:
    """Read the arguments `<role>_activation`, `<role>_alpha` and `<role>_beta`."""
    name = options[f"{role}_activation"]
    usual, given = USUAL_CONSTANTS[name], (options[f"{role}_alpha"], options[f"{role}_beta"])
    for at in range(len(usual), 2):
        if given[at] is not None:
            raise ValueError(f"{role}_{LABELS[at]} is given, but {name} has no {LABELS[at]}")
    pairs = zip(given, usual, strict=False)
    return Activation(name, *(default if own is None else own for own, default in pairs))
