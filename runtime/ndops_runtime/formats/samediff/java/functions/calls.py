"""Ways to replace a whole call, and to read its options."""

from __future__ import annotations

import numpy as np

from .....formulas.expansion import expand_definition
from .....ir.variable import Variable
from .....ops.op import Op, slots_of
from .....values.specs import TensorSpec
from .....values.types import DType
from ....conversion import tools
from ....conversion.op_calls import called_with as called_with
from ....conversion.op_calls import result_dtype as result_dtype


def definition(op: Op) -> list[Variable]:
    """The op's definition, for one that Java lacks or gets wrong."""
    if op.descriptor.definition is None:
        tools.refuse("ndops knows no other form of it")
    return expand_definition(op)


def outputs_with(op: Op, **changes: object) -> list[Variable]:
    """As `called_with`, but a list even if the op has one output."""
    return list(op.replace(**changes).output_variables())


def default_of(op: Op, option: str) -> object:
    return op.descriptor.parameter(option).default


def input_dtypes(op: Op) -> set[DType]:
    """The dtypes among the inputs of Java's node, which may include options."""
    return {x.dtype for x in slots_of(op).inputs}


def integers(option: object) -> list[int]:
    """The numbers of an option as one flat list. A tensor is refused unless it is a constant."""
    return [] if option is None else list(map(int, np.ravel(tools.constant(option))))


def is_plain(option: object) -> bool:
    return not isinstance(option, (TensorSpec, Variable))
