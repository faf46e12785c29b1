"""What the forms of elementwise ops need to know about dtypes."""

from __future__ import annotations

from typing import Any

import numpy as np

from .....ir.variable import Variable
from .....ops.op import Op
from .....values.types import DType
from ....conversion import tools
from .calls import called_with


def in_common_dtype(op: Op, x: Variable, y: Variable) -> Any:
    """Cast both to a common dtype first, because Java compares in the dtype of `x`."""
    shared = x.dtype if x.dtype == y.dtype else np.result_type(x.dtype, y.dtype)
    if shared.kind == "f" and x.dtype.kind in "iu":
        tools.refuse(f"no integers hold both {x.dtype} and {y.dtype}")
    return called_with(op, x=tools.tensor(x, shared), y=tools.tensor(y, shared))


def largest_finite(dtype: DType) -> Any:
    return np.nextafter(*np.array([np.inf, 0], dtype))
