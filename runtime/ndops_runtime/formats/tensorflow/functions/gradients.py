"""TensorFlow's ops for gradients, derived from the ops that they belong to."""

from __future__ import annotations

from ....ir.variable import Variable
from ....transforms.gradients import or_zeros, pull_back
from ...conversion import tools


def gradient_of(x: Variable, y: Variable, grad_y: Variable) -> Variable:
    """The gradient of `x`, given that of a value `y` which was computed from it."""
    if not tools.is_float(x):
        tools.refuse(f"it takes floats, not {x.dtype}")
    nodes = list(tools.program().block.nodes)
    return or_zeros(pull_back(nodes, [(y, grad_y)], [x]), [x])[0]
