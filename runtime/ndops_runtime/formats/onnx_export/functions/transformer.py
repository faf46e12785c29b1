"""What ONNX's Attention and RotaryEmbedding need of their inputs."""

from __future__ import annotations

from collections.abc import Sequence

from ....core.stock import stock
from ....core.variable import Variable
from ...importing import tools
from ...onnx.functions.attention import STAGES
from ...onnx.functions.attention import by_head as by_head
from .. import standard


def is_from(opset: int) -> bool:
    return standard.OPSET.get() >= opset


def mode_of(stage: str) -> int:
    return STAGES.index(stage)


def widened(x: Variable, sizes: Sequence[Variable | int]) -> Variable:
    """Broadcast to those sizes, unless it is known to have them."""
    is_known = not any(isinstance(size, Variable) for size in sizes)
    has_sizes = is_known and x.shape == tuple(sizes)
    return x if has_sizes else stock.base.broadcast_to(x, tools.option(sizes))
