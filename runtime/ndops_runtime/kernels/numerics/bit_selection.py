"""Pick elements and signs by their bits, since NumPy's own loops branch on each element."""

import numpy as np

from ...values.types import Array
from .blocks import MANY

BITS = {2: np.int16, 4: np.int32, 8: np.int64}  # by the bytes in an element


def fast_where(condition: Array, x: Array, y: Array, out: Array | None = None) -> Array:
    """`np.where`, for `x` and `y` of one dtype. Either may be `out`."""
    if out is None:
        if condition.size < MANY or x.itemsize not in BITS or x.dtype.kind not in "iuf":
            return np.where(condition, x, y)
        out = np.empty(np.broadcast_shapes(condition.shape, x.shape, y.shape), x.dtype)
    bits = BITS[out.itemsize]
    x, y, result = x.view(bits), y.view(bits), out.view(bits)
    if not y.ndim and not y:
        np.multiply(x, condition, out=result)
    elif not x.ndim and not x:
        np.multiply(y, ~condition, out=result)
    else:
        changes = np.empty_like(result) if np.may_share_memory(y, result) else result
        np.bitwise_xor(x, y, out=changes)
        changes *= condition
        np.bitwise_xor(changes, y, out=result)
    return out


def with_sign_of(sizes: Array | float, x: Array) -> Array:
    """`np.copysign`, which has no vector loop, for `sizes` that have no sign bit set."""
    if x.size < MANY or x.itemsize not in BITS:
        return np.copysign(sizes, x)
    bits = BITS[x.itemsize]
    result: Array = x.view(bits) & -(1 << 8 * x.itemsize - 1)  # the sign bit
    result |= np.asarray(sizes, x.dtype).view(bits)
    return result.view(x.dtype)
