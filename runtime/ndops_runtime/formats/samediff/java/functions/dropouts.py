"""Dropouts, built from a uniform draw."""

from __future__ import annotations

from typing import Any

from .....ir.variable import Variable
from .....kernels.nn.dropout import alpha_correction as alpha_correction
from .....ops.catalogue import catalogue
from ....conversion import tools


def keep_mask(x: Variable, keep_probability: float, noise_shape: Any, seed: int) -> Variable:
    """Ones where a dropout keeps x, and else zeros.

    The shape of x stays a tensor. In a loop, Java draws only once for a node that has no input.
    """
    whole = catalogue.base.shape_of(x) if x.ndim != 0 else ()
    uniform = catalogue.ops.RandomUniform(whole if noise_shape is None else noise_shape, seed=seed)
    return tools.tensor(tools.built(uniform) < keep_probability, x.dtype)
