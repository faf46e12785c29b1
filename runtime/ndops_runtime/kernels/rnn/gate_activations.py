"""The activations that a recurrent cell may use, with their derivatives."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ...values.types import Array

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
        name, alpha, beta = self
        match name:
            case "sigmoid":
                sigmoid(x, out)
            case "tanh":
                np.tanh(x, out=out)
            case "relu":
                np.maximum(x, 0, out=out)
            case "affine":
                np.add(alpha * x, beta, out=out)
            case "leaky_relu":
                np.add(np.maximum(x, 0), alpha * np.minimum(x, 0), out=out)
            case "thresholded_relu":
                out[...] = np.where(x <= alpha, 0, x)
            case "scaled_tanh":
                np.multiply(np.tanh(beta * x), alpha, out=out)
            case "hard_sigmoid":
                np.clip(0.2 * x + 0.5, 0, 1, out=out)
            case "clipped_affine":  # ONNX's hard sigmoid, which has an alpha and a beta
                np.clip(alpha * x + beta, 0, 1, out=out)
            case "elu":
                np.add(np.maximum(x, 0), alpha * np.expm1(np.minimum(x, 0)), out=out)
            case "softsign":
                np.divide(x, 1 + np.abs(x), out=out)
            case _:
                np.add(np.maximum(x, 0), np.log1p(np.exp(-np.abs(x))), out=out)
        return out

    def by_ops(self, x: Variable) -> Variable:
        """Add the nodes that compute the activation of `x`."""
        name, alpha, beta = self
        forms: dict[str, Callable[[], Variable]] = {
            "tanh": lambda: catalogue.math.tanh(x),
            "affine": lambda: alpha * x + beta,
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
            case "leaky_relu":
                slope = np.where(x >= 0, 1, alpha)
            case "thresholded_relu":
                slope = x > alpha
            case "scaled_tanh":
                slope = alpha * beta * (1 - np.tanh(beta * x) ** 2)
            case "hard_sigmoid":
                slope = 0.2 * (np.abs(x) <= 2.5)
            case "elu":
                slope = np.where(x >= 0, 1, alpha * np.exp(np.minimum(x, 0)))
            case "softsign":
                slope = (1 / (1 + np.abs(x))) ** 2
            case _:
                slope = sigmoid(x)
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
