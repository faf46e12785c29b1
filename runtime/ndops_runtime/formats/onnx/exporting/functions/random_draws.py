"""Random draws. Two nodes of one seed draw alike, as they do in ndops."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....kernels.nn.dropout import alpha_correction
from .....ops.catalogue import catalogue
from .....values import dtypes
from .....values.types import DType
from ....conversion import tools
from ..onnx_ops import OPSET
from . import onnx
from .shapes import Sizes, listed

_SEEDS = 2**24
"""ONNX keeps a seed in a float32."""
_NEWTON_STEPS = 7
_LAST_OPSET = 21
"""onnxruntime has no kernels for the random ops of later ones."""


def _drawn(draw: Callable[..., Any], shape: Sizes, seed: int, dtype: DType) -> Variable:
    tools.require(OPSET.get() <= _LAST_OPSET, f"the opset is {_LAST_OPSET} at most")
    is_single = dtypes.is_float(dtype) and dtype != dtypes.FLOAT64
    like = onnx.Expand(tools.tensor(0, np.float32), listed(shape))
    drawn = draw(like, dtype=dtypes.FLOAT32 if is_single else dtypes.FLOAT64, seed=seed % _SEEDS)
    return tools.tensor(drawn)


def uniform(shape: Sizes, seed: int, dtype: DType) -> Variable:
    """From 0 up to 1, in floats that are fine enough for `dtype`."""
    return _drawn(onnx.RandomUniformLike, shape, seed, dtype)


def normal(shape: Sizes, seed: int, dtype: DType) -> Variable:
    return _drawn(onnx.RandomNormalLike, shape, seed, dtype)


def truncated_normal(shape: Sizes, seed: int) -> Variable:
    """Within 2 of zero. Newton's method finds where erf reaches a uniform draw."""
    goal = (2 * uniform(shape, seed, dtypes.FLOAT32) - 1) * math.erf(math.sqrt(2))
    x = goal
    for _ in range(_NEWTON_STEPS):
        slope = catalogue.math.exp(x * x / -2) * math.sqrt(2 / math.pi)
        x = x - (catalogue.math.erf(x / math.sqrt(2)) - goal) / slope
    return catalogue.math.clip_by_value(x, -2, 2)


def alpha_dropout(
    x: Variable,
    keep_probability: float,
    scale: float | None,
    shift: float | None,
    dropped_value: float,
    seed: int,
) -> Any:
    scale, shift = alpha_correction(keep_probability, scale, shift, dropped_value)
    is_kept = uniform(catalogue.base.shape_of(x), seed, x.dtype) < keep_probability
    return scale * onnx.Where(is_kept, x, dropped_value) + shift
