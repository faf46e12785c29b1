"""Stop a gradient at inactive units.

A product with a mask does not: the gradient that comes in may be infinite, as that of `sqrt` is
at 0, and 0 times inf is NaN. In a formula, `select(is_active, grad, 0)` does the same.
"""

import numpy as np

from ...values.types import Array
from ..numerics.bit_selection import BITS


def zero_unless(grad: Array, is_active: Array) -> Array:
    """`grad` where the booleans `is_active` hold, and 0 elsewhere. The two broadcast."""
    if grad.itemsize not in BITS:
        return np.where(is_active, grad, np.zeros((), grad.dtype))
    # A product of the bits is as fast as one of floats. np.where branches on each element.
    return np.asarray(grad.view(BITS[grad.itemsize]) * is_active).view(grad.dtype)
