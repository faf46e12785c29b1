"""What a formula may ask about a value, a call or the running export. None of it adds a node."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import promote_types as promote_types
from numpy.typing import DTypeLike

from .....ir.variable import Variable
from .....kernels.base.selecting import may_pick_rows as _may_pick_rows
from .....kernels.legacy.elements import dtype_with_scalar
from .....kernels.legacy.elements import whole_if_possible as whole_if_possible
from .....ops.op import Op
from .....values import dtypes
from .....values.dtypes import is_narrow as is_narrow
from .....values.specs import Shape
from .....values.types import DType
from ....conversion import tools
from .. import onnx_ops


def opset() -> int:
    return onnx_ops.OPSET.get()


def is_imported(x: Variable) -> bool:
    """Whether the node that takes `x` came from ONNX, and has floats that onnxruntime takes.

    Other nodes get extra ops, which correct how onnxruntime treats a NaN, a tie or an empty axis. A
    model that came from ONNX was made for onnxruntime's behaviour, so they would only slow it down.
    """
    return onnx_ops.IS_IMPORTED.get() and x.dtype in (np.float16, np.float32)


def is_tensor(option: object) -> bool:
    return isinstance(option, Variable)


def known_rank(x: Variable) -> int | None:
    return x.ndim


def result_shape(op: Op) -> Shape | None:
    return op.output_specs()[0].shape


def dtype_name(dtype: DType) -> str:
    return dtypes.name_of(dtype)


def bit_count(dtype: DType) -> int:
    return 8 * dtype.itemsize


def unsigned_dtype(bits: int) -> DType:
    return np.dtype(f"uint{bits}")


def draw_dtype(dtype: DTypeLike) -> DType:
    """The floats that are fine enough to make random values of this dtype from."""
    wanted = np.dtype(dtype)
    return dtypes.FLOAT32 if dtypes.is_float(wanted) and wanted.itemsize < 8 else dtypes.FLOAT64


def scalar_op_dtype(x: Variable, scalar: Any) -> DType:
    """The dtype of a legacy scalar op's result."""
    return dtype_with_scalar(x.spec, scalar.spec if isinstance(scalar, Variable) else scalar)


def distinct_values(x: Variable) -> list[float]:
    """The values in the tensor, or none at all if only a run can tell them."""
    array = tools.known_array(x)
    return [] if array is None else list(np.unique(array.astype(np.float32)))


def may_pick_rows(condition: Variable, x: Variable, y: Variable) -> bool:
    return _may_pick_rows(condition.spec, x.spec, y.spec)
