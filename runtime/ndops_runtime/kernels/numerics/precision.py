"""Compute by way of a wider dtype: on 16-bit floats, on booleans, and after an overflow."""

import functools
import weakref
from collections.abc import Callable
from types import FunctionType
from typing import Any, ParamSpec, TypeAlias, TypeVar, cast

import numpy as np

from ...ir.variable import map_leaves
from ...public_paths import public
from ...values.dtypes import BOOL, FLOAT32, FLOAT64, INT32, is_half
from ...values.types import Array, DType

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_IsNarrow: TypeAlias = Callable[[DType], bool]

_inner = weakref.WeakKeyDictionary[Callable[..., Any], Callable[..., Any]]()


def for_wide_dtypes(kernel: Callable[..., _Result]) -> Callable[..., _Result]:
    """Strip `in_float32` or its like from a kernel, for a caller whose dtypes are over 16 bits."""
    return _inner.get(kernel, kernel) if isinstance(kernel, FunctionType) else kernel


@public("ndops.kernel_tools")
def in_float32(kernel: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Give `kernel` float32 for 16-bit floats, and narrow its float32 results again.

    Sums of 16-bit floats lose their digits, and BLAS, LAPACK and SciPy do not take them.
    """
    return _by_way_of(FLOAT32, is_half, kernel)


def booleans_as_integers(kernel: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """As in C++, booleans count as 0 and 1, and any result but 0 is true."""
    return _by_way_of(INT32, lambda dtype: dtype == BOOL, kernel)


def wider_on_overflow(
    kernel: Callable[_Parameters, _Result],
) -> Callable[_Parameters, _Result]:
    """Like `in_float32`; and if a step overflows or underflows, run again in a wider float.

    It is for kernels whose squares or sums can leave the range though the result fits. The
    processor's flags tell, so the common case makes no further pass. The wider float for float64
    is `np.longdouble`, which BLAS and SciPy do not take.
    """
    watched = np.errstate(over="raise", under="raise")(kernel)

    @functools.wraps(kernel)
    def run(*args: Any, **kwargs: Any) -> _Result:
        try:
            return watched(*args, **kwargs)
        except FloatingPointError:
            narrow = _first_float((*args, *kwargs.values()))
        wide = FLOAT64 if narrow == FLOAT32 else np.dtype(np.longdouble)
        with np.errstate(under="ignore"):
            return _by_way_of(wide, lambda dtype: dtype == narrow, kernel, 8)(*args, **kwargs)

    return in_float32(run)


def multiply_as_floats(
    multiply: Callable[[Array, Array], Array], x: Array, y: Array, terms: int
) -> Array:
    """Multiply integer tensors as floats, since BLAS takes only those.

    Each element of the result is a sum of at most `terms` products. Floats are used only if they
    hold every partial sum exactly. The result wraps round as an integer product would.
    """
    sizes = [max(int(one.max(initial=0)), -int(one.min(initial=0))) for one in (x, y)]
    bound = sizes[0] * sizes[1] * terms
    if bound > 2**53:
        return multiply(x, y)
    dtype = FLOAT32 if bound <= 2**24 else FLOAT64
    product = np.asarray(multiply(x.astype(dtype), y.astype(dtype)))
    return product.astype(np.int64).astype(x.dtype, copy=False)


def _first_float(values: tuple[Any, ...]) -> DType | None:
    firsts = (value[0] if type(value) is list and value else value for value in values)
    arrays = (value for value in firsts if isinstance(value, np.ndarray))
    return next((array.dtype for array in arrays if array.dtype.kind == "f"), None)


def _by_way_of(
    wide: DType, is_narrow: _IsNarrow, kernel: Callable[_Parameters, _Result], itemsize: int = 2
) -> Callable[_Parameters, _Result]:
    def widen(array: Array) -> Array:
        return array.astype(wide) if is_narrow(array.dtype) else array

    @functools.wraps(kernel)
    def run(*args: Any, **kwargs: Any) -> _Result:
        for value in (*args, *kwargs.values()):
            first = value[0] if type(value) is list and value else value
            if type(first) is np.ndarray and first.itemsize <= itemsize and is_narrow(first.dtype):
                args, kwargs = map_leaves((args, kwargs), widen, np.ndarray)
                return cast(_Result, _narrow(kernel(*args, **kwargs), wide, first.dtype))
        return kernel(*args, **kwargs)

    _inner[run] = kernel
    return run


def _narrow(value: Any, wide: DType, narrow: DType) -> Any:
    if isinstance(value, (list, tuple)):
        return (list if isinstance(value, list) else tuple)(
            _narrow(member, wide, narrow) for member in value
        )
    if isinstance(value, (np.ndarray, np.generic)) and value.dtype == wide:
        with np.errstate(under="ignore"):
            return np.asarray(value).astype(narrow)
    return value
