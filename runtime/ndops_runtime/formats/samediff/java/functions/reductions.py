"""Reductions, rewritten to avoid the axes that Java mishandles."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable, variables_in
from .....ops.catalogue import catalogue
from .....ops.op import Op
from ....conversion import tools
from .calls import called_with, integers


def reduction(op: Op, x: Variable, axis: Any, keepdims: bool) -> Any:
    """Java mishandles negative axes, and ignores `keepdims` when it reduces all axes."""
    if x.dtype == bool and op.op_name not in ("all", "any"):
        op = op.replace(x=(x := tools.tensor(x, np.int32)))
        return tools.built(op) if (form := reduction(op, x, axis, keepdims)) is None else form
    if isinstance(axis, Variable) and not keepdims:
        return None
    listed = integers(axis)
    if len(listed) == 1 and op.arguments.get("y") is None and _may_be_flat(x, listed[0]):
        return _with_a_spare_axis(op, x, listed[0], keepdims)
    if not keepdims and (x.ndim is None or min(listed, default=0) >= 0):
        return None
    rank = max(tools.rank_of(operand) for operand in variables_in(op.arguments | {"axis": None}))
    axes = sorted({one % max(rank, 1) for one in listed} or range(rank))
    if len(axes) < rank or not keepdims:
        return called_with(op, axis=axes)
    outputs = op.replace(axis=None, keepdims=False).output_variables()
    return [catalogue.base.reshape(output, (1,) * rank) if rank else output for output in outputs]


def _may_be_flat(x: Variable, axis: int) -> bool:
    """Java fails to reduce a matrix along an axis of size 1, as for a batch of one."""
    return x.shape is None or (len(x.shape) == 2 and x.shape[axis] in (1, None))


def _with_a_spare_axis(op: Op, x: Variable, axis: int, keepdims: bool) -> list[Variable]:
    stacked = op.replace(x=x[None], axis=axis if axis < 0 else axis + 1, keepdims=False)
    outputs = [catalogue.base.squeeze(output, 0) for output in stacked.output_variables()]
    return [catalogue.base.expand_dims(output, axis) if keepdims else output for output in outputs]
