"""Express `axis=()` for ONNX and Java, which both take an empty list to mean all axes.

In ndops it means no axis. Working along a new axis of size 1 gives the same result.
"""

from __future__ import annotations

from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ...ops.op import Op
from ...signature.nd4j_axes import axes_parameter
from . import tools
from .op_calls import is_in_nd4j

_ALWAYS_DROP_AXES = ("norm", "squeeze", "sufficient_statistics")


def with_spare_axis(op: Op) -> list[Variable] | None:
    """Compute the op along a new last axis of size 1. Return None if `axis` cannot be empty."""
    arguments = op.arguments
    if not (is_in_nd4j(op) and "x" in arguments and axes_parameter(op.descriptor)):
        return None
    if not _may_be_empty(axis := arguments.get("axis")):
        return None
    changes: dict[str, object] = {"axis": -1}
    if isinstance(axis, Variable):
        listed = tools.vector([axis])
        moved = listed - tools.tensor(listed < 0, listed.dtype)
        changes["axis"] = catalogue.base.concat([moved, tools.tensor([-1])])
    for name in ("x", "y", "grad_output"):
        tensor = arguments.get(name)
        if tensor is not None and (name == "x" or tensor.shape != ()):
            changes[name] = catalogue.base.expand_dims(tools.tensor(tensor), -1)
    outputs = list(op.replace(**changes).output_variables())
    is_reduced = op.namespace != "grad" and arguments.get("keepdims") is False
    if is_reduced or op.op_name in _ALWAYS_DROP_AXES:
        return outputs
    return [catalogue.base.squeeze(output, -1) for output in outputs]


def _may_be_empty(axis: object) -> bool:
    if not isinstance(axis, Variable):
        return axis == ()
    if axis.node is not None and axis.node.call.op_name == "concat":
        return not any(tools.tensor(part).spec.size for part in axis.node.call.arguments["xs"])
    return not axis.spec.size
