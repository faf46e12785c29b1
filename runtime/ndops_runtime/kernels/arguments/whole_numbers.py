"""Options that go into a tensor of integers. ND4J drops their fractions, and ndops refuses them."""

import math
from typing import Any, Literal

import numpy as np

from ...ops.catalogue import catalogue
from ...signature.binding import is_variable
from ...signature.nd4j_dtypes import dtype_of
from ...values.dtypes import is_float
from ...values.types import DType


def check_whole(dtype: DType, **options: Any) -> None:
    for name, value in options.items() if dtype.kind in "iu" else ():
        if type(value) is not int and _is_fraction(value):
            raise ValueError(f"{name} is {value}, and {dtype} holds no fraction; use a float dtype")


def _is_fraction(value: Any) -> bool:
    return value is not None and math.isfinite(value) and value != int(value)


def round_options(
    beside: Any, rounding: Literal["trunc", "ceil", "floor"] = "trunc", **options: Any
) -> dict[str, Any]:
    """Round options as ND4J does if `beside`, a tensor or a dtype, holds integers.

    Only the options that change are returned. For an int32 `x`, `round_options(x, value=2.5)` gives
    `{"value": 2.0}`.
    """
    dtype = beside if isinstance(beside, np.dtype) else dtype_of(beside)
    whole = {}
    for name, value in options.items() if dtype.kind in "iu" else ():
        if is_variable(value) and is_float(value.dtype):
            whole[name] = _round_variable(value, rounding)
        elif not is_variable(value) and _is_fraction(value):
            whole[name] = float(getattr(math, rounding)(float(value)))
    return whole


def _round_variable(value: Any, rounding: str) -> Any:
    if rounding == "trunc":
        return catalogue.math.sign(value) * catalogue.math.floor(abs(value))
    return getattr(catalogue.math, rounding)(value)
