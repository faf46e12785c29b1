"""The dtype of a sum or a product, which never wraps unless the caller names one."""

from collections.abc import Callable

import numpy as np

from ...values.dtypes import FLOAT64, of_total
from ...values.types import Array, DType


def checked_total(
    compute: Callable[[Array], Array], x: Array, dtype: DType | None, are_products: bool = False
) -> Array:
    """Cast `x` to the dtype of its sum or product, and call `compute`, which must keep that dtype.

    If no `dtype` is given, an integer result that overflows raises an error.
    """
    if dtype is not None:
        return compute(x.astype(dtype, copy=False))
    if x.dtype.kind not in "biu":
        return compute(x)
    found = compute(x.astype(of_total(x.dtype, None), copy=False))
    if are_products or _largest(x) * x.size >= 2**63:
        with np.errstate(over="ignore", invalid="ignore"):
            _check_unwrapped(found, compute(x.astype(FLOAT64)))
    return found


def _largest(x: Array) -> int:
    """Return a bound on the magnitudes in `x`. Below 64 bits, the dtype's own bound is enough."""
    if x.itemsize < 8 or not x.size:
        return 1 << 8 * x.itemsize
    return max(int(x.max()), -int(x.min()))


def _check_unwrapped(found: Array, estimates: Array) -> None:
    """A total that wrapped is off by a multiple of 2**64, which is far more than rounding."""
    has_wrapped = abs(estimates - found) > 2.0**62
    if has_wrapped.any():
        total = np.asarray(estimates)[has_wrapped].flat[0]
        raise OverflowError(
            f"a total of {total:.3g} is out of bounds for {found.dtype}; "
            f"pass dtype='float64', or dtype='{found.dtype}' to let it wrap"
        )
