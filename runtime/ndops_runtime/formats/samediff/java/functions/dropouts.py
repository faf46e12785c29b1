"""Dropouts, built from a uniform draw."""

from __future__ import annotations

from typing import Any

from .....ir.variable import Variable
from .....kernels.nn.dropout import alpha_correction
from .....ops.catalogue import catalogue
from .....ops.op import Op
from ....conversion import tools


def kept(x: Variable, keep_probability: float, noise_shape: Any, seed: int) -> Variable:
    """Ones where a dropout keeps x, and else zeros."""
    whole = catalogue.base.shape_of(x) if x.ndim != 0 else ()
    uniform = catalogue.ops.RandomUniform(whole if noise_shape is None else noise_shape, seed=seed)
    return tools.tensor(tools.built(uniform) < keep_probability, x.dtype)


def alpha_dropout(op: Op) -> Variable:
    x, keep, scale, shift, dropped_value, seed = op.arguments.values()
    scale, shift = alpha_correction(keep, scale, shift, dropped_value)
    mask = kept(x, keep, None, seed)
    result: Variable = scale * (x * mask + dropped_value * (1 - mask)) + shift
    return result
