"""Compute on float16 and bfloat16 by way of float32."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from ..dtypes import FLOAT32, is_half
from ..types import DType

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def in_float32(kernel: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Give `kernel` float32 for 16-bit floats, and narrow its float32 results again.

    Sums of 16-bit floats lose their digits, and BLAS, LAPACK and SciPy do not take them.
    """

    @functools.wraps(kernel)
    def run(*args: Any, **kwargs: Any) -> _Result:
        for value in (*args, *kwargs.values()):
            first = value[0] if type(value) is list and value else value
            if type(first) is np.ndarray and first.itemsize == 2 and is_half(first.dtype):
                named: dict[str, Any] = {name: _widened(each) for name, each in kwargs.items()}
                result = kernel(*_widened(args), **named)
                return cast(_Result, _narrowed(result, first.dtype))
        return kernel(*args, **kwargs)

    return run


def _widened(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_widened, value))
    is_narrow = isinstance(value, np.ndarray) and is_half(value.dtype)
    return value.astype(FLOAT32) if is_narrow else value


def _narrowed(value: Any, dtype: DType) -> Any:
    if isinstance(value, (list, tuple)):
        return (list if isinstance(value, list) else tuple)(
            _narrowed(each, dtype) for each in value
        )
    if isinstance(value, (np.ndarray, np.generic)) and value.dtype == FLOAT32:
        with np.errstate(under="ignore"):
            return np.asarray(value).astype(dtype)
    return value
