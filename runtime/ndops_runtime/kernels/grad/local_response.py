"""The gradient of local response normalisation."""

import numpy as np

from ...values.types import Array
from ..cnn.local_response import neighbour_sums
from ..numerics.precision import wider_on_overflow


@wider_on_overflow
def local_response_normalization_bp(
    x: Array, grad_output: Array, depth: int, bias: float, alpha: float, beta: float
) -> Array:
    base = bias + alpha * neighbour_sums(x * x, depth)
    direct = grad_output / base**beta
    return np.asarray(direct - 2 * alpha * beta * x * neighbour_sums(direct * x / base, depth))
