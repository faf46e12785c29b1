"""Ways to replace a whole call, and to read its options."""

from __future__ import annotations

from typing import Any

from .....formulas.expansion import expanded
from .....ir.variable import Variable, mapped
from .....ops.eager_execution import execute
from .....ops.op import Op
from .....values import dtypes
from .....values.specs import TensorSpec
from ....conversion import tools
from ....conversion.op_calls import called_with as called_with
from ....conversion.op_calls import result_dtype as result_dtype
from ..forms import TRAINING, built_form


def defined(op: Op) -> list[Variable]:
    """The op's definition, for one that Java lacks or gets wrong."""
    if op.descriptor.definition is None:
        tools.refuse("ndops knows no other form of it")
    return expanded(op)


def as_trained(op: Op) -> list[Variable] | None:
    """Use the op's `training::` form for running it too, since Java's own kernel is wrong."""
    return built_form(TRAINING + op.op_name, op)


def computed(op: Op) -> list[Variable]:
    """Run an op that takes no tensor now, and return its results as constants."""
    return list(map(tools.tensor, execute(op)))


def plain(option: Any) -> Any:
    """The plain value of an option. A tensor is refused unless it is a constant."""
    return tools.constant(option) if isinstance(option, Variable) else option


def is_plain(option: object) -> bool:
    return not isinstance(option, (TensorSpec, Variable))


def in_float64(op: Op) -> Any:
    wide = mapped(op.arguments, lambda x: tools.tensor(x, dtypes.FLOAT64))
    return called_with(op, **wide)
