"""The dtype of a sum or a product, which never wraps unless the caller names one."""

import math
from collections.abc import Callable

import numpy as np

from ...values.dtypes import FLOAT64, total_dtype
from ...values.types import Array, DType

_FEW = 128  # Up to so many elements, Python's numbers are faster than NumPy.
_TOP_BYTES = slice(7 if np.little_endian else 0, None, 8)


def fit_in_seven_bytes(x: Array) -> bool:
    """Whether the top byte of each 64-bit integer holds only its sign.

    No magnitude is then above 2**56, so a sum of up to 128 of them cannot overflow.
    """
    return not x.tobytes()[_TOP_BYTES].strip(b"\x00\xff" if x.dtype.kind == "i" else b"\x00")


def sum_bound(x: Array) -> float:
    """A magnitude that no sum of these integers exceeds."""
    if x.itemsize < 8:
        return x.size << 8 * x.itemsize
    if x.size <= _FEW and fit_in_seven_bytes(x):
        return x.size << 56
    return x.size * max(int(x.max()), -int(x.min()))


def product_bound(x: Array) -> float:
    """A magnitude that no product of these integers exceeds."""
    return abs(math.prod(filter(None, x.ravel().tolist()))) if x.size <= _FEW else math.inf


def checked_total(
    compute: Callable[[Array], Array],
    x: Array,
    dtype: DType | None,
    bound: Callable[[Array], float] = sum_bound,
) -> Array:
    """Cast `x` to the dtype of its sum or product, and call `compute`, which must keep that dtype.

    If no `dtype` is given, an integer result that overflows raises an error. Finding that out takes
    a second pass in floats, unless `bound` rules it out.
    """
    if dtype is not None:
        return compute(x.astype(dtype, copy=False))
    if x.dtype.kind not in "biu":
        return compute(x)
    found = compute(x.astype(total_dtype(x.dtype, None), copy=False))
    if bound(x) >= 2**63:
        with np.errstate(over="ignore", invalid="ignore"):
            _check_unwrapped(found, compute(x.astype(FLOAT64)))
    return found


def _check_unwrapped(found: Array, estimates: Array) -> None:
    """A total that wrapped is off by a multiple of 2**64, which is far more than rounding."""
    has_wrapped = abs(estimates - found) > 2.0**62
    if has_wrapped.any():
        total = np.asarray(estimates)[has_wrapped].flat[0]
        raise OverflowError(
            f"a total of {total:.3g} is out of bounds for {found.dtype}; "
            f"pass dtype='float64', or dtype='{found.dtype}' to let it wrap"
        )
