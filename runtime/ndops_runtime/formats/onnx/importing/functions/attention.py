"""What the mappings of attention ops cannot say in a formula."""

import numpy as np

from .....ir.variable import Variable
from .....values.dtypes import largest_finite
from .....values.types import Array


def lowest_of(x: Variable) -> Array:
    """The least finite number of its dtype."""
    return np.asarray(-largest_finite(x.dtype))
