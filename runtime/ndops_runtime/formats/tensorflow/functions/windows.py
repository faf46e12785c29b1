"""The options and the gradients of convolution and pooling."""

from __future__ import annotations

from ....ir.variable import Variable
from ....transforms.gradients import or_zeros, pull_back
from ...conversion import tools


def spatial(values: list[int], data_format: str) -> list[int]:
    """An option's values for the axes other than the batch and the channels."""
    if len(values) != len(data_format):
        tools.refuse(f"{values} does not have a value for each axis of {data_format}")
    if (values[0], values[data_format.index("C")]) != (1, 1):
        tools.refuse(f"{values} must have 1 for the batch and for the channels")
    return values[2:] if data_format.startswith("NC") else values[1:-1]


def group_count(x: Variable, filter: Variable, data_format: str) -> int:
    """A filter with fewer input channels than the images have is one for each group."""
    channels = x.spec.dims(len(data_format), "its input")[data_format.index("C")]
    per_group = filter.shape[-2] if filter.shape else None
    return channels // per_group if channels and per_group else 1


def gradient_of(x: Variable, y: Variable, grad_y: Variable) -> Variable:
    """The gradient of `x`, given that of a value `y` which was computed from it."""
    if not tools.is_float(x):
        tools.refuse(f"it takes floats, not {x.dtype}")
    nodes = list(tools.program().block.nodes)
    return or_zeros(pull_back(nodes, [(y, grad_y)], [x]), [x])[0]
