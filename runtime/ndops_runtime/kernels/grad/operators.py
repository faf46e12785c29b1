"""The gradients of ND4J's variants of the arithmetic operators."""

import numpy as np

from ...values.types import Array
from ..gradient_tools.broadcasts import summed_to
from .arithmetic import broadcast_bp_specs as broadcast_bp_specs
from .arithmetic import divide_bp, subtract_bp


def reversedivide_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    return divide_bp(y, x, grad_output)[::-1]


def reversesubtract_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    return subtract_bp(y, x, grad_output)[::-1]


def mod_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    return summed_to(grad_output, x.shape), -summed_to(grad_output * np.floor(x / y), y.shape)


def assign_bp(x: Array, y: Array, grad_output: Array) -> tuple[Array, Array]:
    return np.zeros_like(x), summed_to(grad_output, y.shape)
