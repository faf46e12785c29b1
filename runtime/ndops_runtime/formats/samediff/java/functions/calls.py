"""Ways to replace a whole call, and to read its options."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....formulas.expansion import expand_definition
from .....ir.variable import Variable, map_leaves
from .....ops.eager_execution import execute
from .....ops.op import Op
from .....values import dtypes
from .....values.specs import TensorSpec
from ....conversion import tools
from ....conversion.op_calls import called_with as called_with
from ....conversion.op_calls import result_dtype as result_dtype


def definition(op: Op) -> list[Variable]:
    """The op's definition, for one that Java lacks or gets wrong."""
    if op.descriptor.definition is None:
        tools.refuse("ndops knows no other form of it")
    return expand_definition(op)


def constant_results(op: Op) -> list[Variable]:
    """Run an op that takes no tensor now, and return its results as constants."""
    return list(map(tools.tensor, execute(op)))


def integers(option: object) -> list[int]:
    """The numbers of an option as one flat list. A tensor is refused unless it is a constant."""
    return [] if option is None else list(map(int, np.ravel(tools.constant(option))))


def is_plain(option: object) -> bool:
    return not isinstance(option, (TensorSpec, Variable))


def in_float64(op: Op) -> Any:
    wide = map_leaves(op.arguments, lambda x: tools.tensor(x, dtypes.FLOAT64))
    return called_with(op, **wide)
