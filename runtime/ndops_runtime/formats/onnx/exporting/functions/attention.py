"""What ONNX's Attention and RotaryEmbedding need of their inputs."""

from __future__ import annotations

from collections.abc import Sequence

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools
from ...attention_layout import STAGES
from ...attention_layout import by_head as by_head
from .. import onnx_ops


def is_from(opset: int) -> bool:
    return onnx_ops.OPSET.get() >= opset


def mode_of(stage: str) -> int:
    return STAGES.index(stage)


def widened(x: Variable, sizes: Sequence[Variable | int]) -> Variable:
    """Broadcast to those sizes, unless it is known to have them."""
    is_known = not any(isinstance(size, Variable) for size in sizes)
    has_sizes = is_known and x.shape == tuple(sizes)
    return x if has_sizes else catalogue.base.broadcast_to(x, tools.option(sizes))
