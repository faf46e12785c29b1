"""Tell which nodes a pass may rewrite, and read their arguments in one normal form."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ..errors import BAD_CALL
from ..ir.nodes import Node
from ..ir.structural_ops import BuiltIn
from ..ir.variable import Variable, variables_of
from ..ops import op as ops
from ..signature import binding
from ..signature.descriptor import REQUIRED, Parameter
from ..values import dtypes
from ..values.specs import one_axis
from ..values.types import Array, DType

ALL = "*"


def is_plain(node: Node) -> bool:
    """Whether it is an unchanged op of the catalogue, whose outputs depend only on its inputs.

    A subclass changes an op, and so does a patch that gives it a kernel, a rule or a gradient.
    """
    op, descriptor = node.op, node.call.descriptor
    if isinstance(op, BuiltIn) or descriptor.is_random or descriptor.has_effects:
        return False
    if type(op) is not ops.generated_class(op) or type(node.call).custom_id is not None:
        return False
    return op is node.call or not (
        "do_diff" in vars(type(op))
        or ops.overrides(op, "compute")
        or ops.overrides(op, "output_specs")
    )


def is_settled(op: ops.Op) -> bool:
    """Whether its shapes and conditions are known to hold, so that no run need check them."""
    descriptor, contract = op.descriptor, op.descriptor.contract
    return (
        not contract
        or contract.solve(binding.for_rule(descriptor, ops.arguments_of(op))).is_settled
    )


def normal_arguments(node: Node, reads: str, fed: str = "") -> dict[str, Any]:
    """Return the arguments of a plain op on float32 or on float64, and else an empty dict.

    Each option is as the kernel gets it, with its default filled in. `axis` is None, or a sorted
    tuple of axes that are counted from the front.

    `reads` names the optional arguments that the caller understands. If any other differs from its
    default, the result is empty. So a pass that knows nothing of `alpha` never rewrites `matmul(x,
    y, alpha=2)`. The result is also empty if an option is computed in the run, unless it is the
    one that `fed` names, which then stays a Variable.
    """
    dtype = node.outputs[0].dtype
    if dtype not in (dtypes.FLOAT32, dtypes.FLOAT64) or not is_plain(node):
        return {}
    given, found = ops.arguments_of(node.call), {}
    for parameter in node.call.descriptor.parameters:
        name, value = parameter.name, given[parameter.name]
        is_read = parameter.default is REQUIRED or reads == ALL or name in reads.split()
        if parameter.kind == "tensor":
            is_understood = is_read and isinstance(value, Variable) and value.dtype == dtype
            if value is not None and not is_understood:
                return {}
        elif not (name == fed and isinstance(value, Variable)):
            try:
                value = option_value(parameter, value, dtype)
                if not is_read and value != option_value(parameter, parameter.default, dtype):
                    return {}
                if name == "axis" and value is not None:
                    value = _axes(value, node.inputs[0].ndim)
            except BAD_CALL:
                return {}  # only a run can tell the option, or it will say what is wrong
        if is_read:
            found[name] = value
    return found


def option_value(parameter: Parameter, value: object, dtype: Any) -> Any:
    """Return an option as the kernel gets it. Raise ValueError if only a run can tell it."""
    if isinstance(value, Variable) and value.spec.value is not None:
        return binding.option_from_tensor(parameter, value.spec.value)
    if variables_of(value):
        raise ValueError(f"{parameter.name} is no constant")
    return binding.kernel_value(parameter, value, dtype)


def conversion_of(
    parameter: Parameter, x: Variable, shared: DType | None
) -> tuple[DType, Callable[[Array], Array] | None]:
    """The dtype in which the kernel gets a tensor, and what converts it if it has another."""
    wanted = dtypes.kernel_dtype(x.dtype, parameter.dtypes) if shared is None else shared
    convert = functools.partial(binding.kernel_value, parameter._replace(many=False), shared=shared)
    return wanted, None if wanted == x.dtype else convert


def _axes(axis: int | tuple[int, ...], rank: int | None) -> tuple[int, ...]:
    listed = axis if isinstance(axis, tuple) else (axis,)
    return tuple(sorted(one_axis(entry, rank or 0) for entry in listed))
