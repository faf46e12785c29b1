"""How ONNX's attention ops lay out their heads, and number the stages of their scores."""

from __future__ import annotations

from ...ir.variable import Variable
from ..conversion import tools

STAGES = ("scaled", "capped", "masked", "softmax")
"""The steps after which the scores may be taken, in the order in which ONNX numbers them."""


def by_head(x: Variable, heads: Variable | int) -> Variable:
    """Give `x` the axes (batch, heads, steps, features)."""
    if x.ndim == 4:
        return x
    batch, steps, width = tools.sizes_of(x)
    return x.reshape(batch, steps, heads, width // heads).transpose(0, 2, 1, 3)
