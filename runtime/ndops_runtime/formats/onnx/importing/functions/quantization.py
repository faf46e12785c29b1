"""What the mappings of quantised ops need beyond formulas."""

from __future__ import annotations

from typing import Any

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from ....conversion import tools
from ....importing.weight_detection import SCALE
from . import windows


def scale(value: Variable) -> Variable:
    """Freeze a scale that no quantiser reads directly, since nothing else shows that it is one."""
    return tools.frozen(value, SCALE)


def integer_convolution(
    x: Variable, w: Variable, x_zero_point: Any, w_zero_point: Any, **attributes: Any
) -> Variable:
    options = windows.filtering(w, **attributes)
    return catalogue.nn.conv_integer(x, w, x_zero_point, w_zero_point, **options)


def quantized_convolution(operands: list[Variable], **attributes: Any) -> Variable:
    if len(operands) not in (8, 9) or any(one is None for one in operands[:8]):
        tools.refuse("it needs the input, the weights, and three scales and zero points")
    return catalogue.nn.qlinear_conv(*operands, **windows.filtering(operands[3], **attributes))


def channels_first(x: Variable, is_last: bool) -> Variable:
    return tools.moved_axis(x, -1, 1) if is_last else x


def channels_last(x: Variable, is_last: bool) -> Variable:
    return tools.moved_axis(x, 1, -1) if is_last else x
