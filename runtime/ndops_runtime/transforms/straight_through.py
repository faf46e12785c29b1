"""The straight-through estimator: a gradient passes a quantizer as if it did not round.

The integers that a quantizer gives are called levels. Unlike other integers they have a gradient,
in float32. A node that gives or takes levels is differentiated through its surrogate, which is the
same step done on floats.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..ir.nodes import Node
from ..ir.variable import Variable, map_leaves
from ..kernels.nn.linear_quantization import limits_of
from ..ops import op as ops
from ..ops.catalogue import catalogue
from ..ops.op import Op
from ..values import dtypes
from ..values.types import DType

_ROUNDING = "round_to_levels"
_DEFINED = frozenset(
    (
        "conv_integer",
        "dequantize_linear",
        "dynamic_quantize_linear",
        "matmul_integer",
        "qlinear_conv",
        "qlinear_matmul",
        "quantize_linear",
    )
)
"""These ops are differentiated through their definitions, whose nodes have surrogates."""


def is_quantizer(op: Op) -> bool:
    """Whether it is one of the ops that are made for levels."""
    return ops.is_from_catalogue(op) and (
        op.function_name in _DEFINED or op.function_name == _ROUNDING
    )


def passes_levels(node: Node) -> bool:
    """Whether a gradient may pass through the integers that it gives or takes."""
    is_own = not ops.overrides(node.op, "do_diff")
    return is_own and (is_quantizer(node.op) or has_surrogate(node))


def has_surrogate(node: Node) -> bool:
    """Whether it rounds to levels, casts them to floats, or only moves or pools them."""
    if not (ops.is_from_catalogue(node.op) and node.inputs and node.outputs):
        return False
    name, dtype = node.call.function_name, node.outputs[0].dtype
    if name == "cast":
        return dtypes.is_float(dtype) and not dtypes.is_float(node.inputs[0].dtype)
    is_moving = node.call.descriptor.elements_from == "copies" or name.startswith(
        ("max_pool", "maxpool", "pad")
    )
    is_narrow = dtype.itemsize <= 2 and dtype != np.bool_ and not dtypes.is_float(dtype)
    return name == _ROUNDING or (is_moving and is_narrow)


def surrogate(op: Op, dtype: DType, as_floats: Callable[[Variable], Variable]) -> list[Variable]:
    """Add the op's step on floats. `dtype` is that of the op's own result."""
    arguments = ops.arguments_of(op)
    if op.function_name == "cast":
        return [as_floats(arguments["x"])]
    if op.function_name == _ROUNDING:
        x, zero_point, (low, high) = arguments["x"], arguments["zero_point"], limits_of(dtype)
        exact = x if zero_point is None else x + catalogue.base.cast(zero_point, dtypes.FLOAT32)
        slack = 0.5 if "int" in dtype.name else 0
        return [catalogue.math.clip_by_value(exact, low - slack, high + slack)]
    floats = map_leaves(arguments, lambda one: as_floats(one) if one.dtype == dtype else one)
    return list(op.replace(**floats).output_variables())
