"""What the `_bp` ops take from their forward ops."""

from __future__ import annotations

from typing import Any

from .....formulas.expansion import expand_definition
from .....ir.variable import Variable, map_leaves
from .....ops.catalogue import catalogue
from .....ops.op import Op
from .....transforms.definitions import gradients_of_forward, own_value
from ....conversion import tools


def _forward_class(op: Op) -> Any:
    return catalogue.op_class(op.op_name.removesuffix("_bp"))


def forward_on(op: Op, x: Variable) -> Any:
    """Add the forward op with the same options, but on this `x`."""
    given = op.arguments | {"x": x}
    del given["grad_output"]
    return tools.built(_forward_class(op)(**given))


def of_definition(op: Op) -> list[Variable]:
    return gradients_of_forward(
        op, map_leaves(op.arguments, own_value), _forward_class(op), expand_definition
    )
