"""Java's limits that apply to every op, and the rewrites that work around them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np

from ....ir.variable import Variable, map_leaves, variables_in
from ....ops import op as ops
from ....ops.op import Op
from ....signature import binding
from ....signature.slots import implied_value
from ....values.specs import TensorListSpec, TensorSpec, fits
from ...conversion import tools
from ...conversion.op_calls import is_in_nd4j
from .forms import FED, mappings


def _tensor_options(op: Op) -> dict[str, Variable | np.generic]:
    """The options that would be inputs of Java's node."""
    return {
        parameter.name: value
        for parameter in op.descriptor.parameters
        if parameter.kind not in ("tensor", "tensor_list", "raw")
        and isinstance(value := op.arguments[parameter.name], (Variable, np.generic))
    }


def with_plain_options(op: Op) -> Op:
    """Replace tensor options whose values are fixed with numbers, unless a dtype would change."""
    for name, option in _tensor_options(op).items() if ops.is_from_catalogue(op) else ():
        value = tools.fixed(option) if isinstance(option, Variable) else option.item()
        if value is not None:
            parameter = op.descriptor.parameter(name)
            number = binding.option_from_tensor(parameter, np.asarray(value))
            plain = op.replace(
                **{name: number.item() if isinstance(number, np.generic) else number}
            )
            op = plain if _dtypes(plain) == _dtypes(op) else op
    return op


def _dtypes(op: Op) -> list[object]:
    return [spec.dtype for spec in op.output_specs()]


def empty_results(op: Op, specs: Sequence[TensorSpec]) -> list[Variable] | None:
    """Empty constants for the outputs, if those are empty on every run."""
    if op.descriptor.has_effects or any(isinstance(spec, TensorListSpec) for spec in specs):
        return None
    if any(spec.size != 0 or None in (spec.shape or ()) for spec in specs):
        return None
    return [tools.tensor(np.zeros(cast(Sequence[int], spec.shape), spec.dtype)) for spec in specs]


def on_one_rank(op: Op) -> list[Variable] | None:
    """Give the operands equal ranks, since Java broadcasts a one-element operand as a scalar."""
    if op.descriptor.shape_rule != "broadcast":
        return None
    operands = list(variables_in(op.arguments))
    rank = max((x.ndim or 0 for x in operands), default=0)
    may_lose_axes = all(fits(x.shape, (1,) * rank) for x in operands if x.ndim == rank)
    lower = {x: x.ndim for x in operands if x.ndim and x.ndim < rank}
    if not (may_lose_axes and lower):
        return None
    raised = {x: x[(None,) * (rank - own_rank)] for x, own_rank in lower.items()}
    return list(
        op.replace(**map_leaves(op.arguments, lambda x: raised.get(x, x))).output_variables()
    )


def unmet_need(op: Op) -> str:
    """Why Java cannot take the op as it is, or "" if it can."""
    if not is_in_nd4j(op):
        return "it is none of ND4J's ops, and has no definition"
    if (options := _tensor_options(op)) and FED + op.op_name not in mappings():
        return f"it takes no tensor for {' or '.join(options)}"
    if any(0 in (variable.shape or ()) for variable in variables_in(op.arguments)):
        return "it mishandles a tensor with no elements"
    for implied in op.descriptor.implied:
        value = implied_value(op.descriptor, implied, op.arguments)
        if isinstance(value, tuple) and implied.default in value:  # it stands for a free size
            return f"only a run can tell its {implied.name}"
    return ""
