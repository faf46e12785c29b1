"""Pick elements by their bits, since `np.where` branches on each element.

A product with a mask does not stop a gradient at inactive units: the gradient that comes in may
be infinite, as that of `sqrt` is at 0, and 0 times inf is NaN. In a formula,
`select(is_active, grad, 0)` does the same.
"""

import numpy as np

from ...values.types import Array
from ..numerics.blocks import MANY

_BITS = {2: np.int16, 4: np.int32, 8: np.int64}


def gated(grad: Array, is_active: Array) -> Array:
    """`grad` where the booleans `is_active` hold, and 0 elsewhere. The two broadcast."""
    if grad.itemsize not in _BITS:
        return np.where(is_active, grad, np.zeros((), grad.dtype))
    return np.asarray(grad.view(_BITS[grad.itemsize]) * is_active).view(grad.dtype)


def chosen(condition: Array, x: Array, y: Array, out: Array | None = None) -> Array:
    """`np.where`, for `x` and `y` of one dtype. Either may be `out`."""
    if out is None:
        if condition.size < MANY or x.itemsize not in _BITS or x.dtype.kind not in "iuf":
            return np.where(condition, x, y)
        out = np.empty(np.broadcast_shapes(condition.shape, x.shape, y.shape), x.dtype)
    bits = _BITS[out.itemsize]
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
    if x.size < MANY or x.itemsize not in _BITS:
        return np.copysign(sizes, x)
    bits = _BITS[x.itemsize]
    result: Array = x.view(bits) & -(1 << 8 * x.itemsize - 1)  # the sign bit
    result |= np.asarray(sizes, x.dtype).view(bits)
    return result.view(x.dtype)
