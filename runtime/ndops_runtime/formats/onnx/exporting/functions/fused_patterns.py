"""Recognise groups of the catalogue's ops that are one op of ONNX, such as HardSigmoid.

Between two quantisers, onnxruntime has an integer kernel for such an op, but not for its parts.
Each group is matched from its last node.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....ops.catalogue import catalogue
from .....optimizing.pattern_matching import number_of, operands, split_factor
from .....values.types import Array
from ....conversion import tools


def _scale_of(x: Variable) -> Array | None:
    """Its known scale, if `x` is whole levels that were dequantised to float32."""
    node = x.node
    if node is None or type(node.op) is not catalogue.ops.DequantizeLinear or x.dtype != np.float32:
        return None
    given = node.op.arguments
    integers = (given[name] for name in ("x", "zero_point") if given[name] is not None)
    is_whole = all("int" in tools.tensor(one).dtype.name for one in integers)
    return tools.known_array(given["scale"]) if is_whole else None


def is_dequantized(x: Variable) -> bool:
    """Whether it is made of whole levels and a modest scale, and so is finite."""
    scale = _scale_of(x)
    return scale is not None and bool((abs(scale) < 1e18).all())


def affine_parts(y: Variable) -> list[Any]:
    """`x`, `alpha` and `beta`, if it is `x * alpha + beta` in float32, and else nothing."""
    for product, offset in operands(y, catalogue.ops.Add):
        (x, alpha), beta = split_factor(product), number_of(offset)
        if x is not product and beta is not None and x.dtype == y.dtype == np.float32:
            return [x, alpha, beta]
    return []
