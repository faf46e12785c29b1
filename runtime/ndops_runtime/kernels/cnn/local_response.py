"""Local response normalisation across channels."""

from __future__ import annotations

import numpy as np

from ...values.types import Array
from ..numerics.precision import wider_on_overflow


def neighbour_sums(x: Array, depth: int) -> Array:
    """Add to each channel the `depth` on both sides. A running sum would lose small terms."""
    sums = x.copy()
    for distance in range(1, min(depth + 1, x.shape[-1])):
        sums[..., distance:] += x[..., :-distance]
        sums[..., :-distance] += x[..., distance:]
    return sums


@wider_on_overflow
def local_response_normalization(
    x: Array, depth: int, bias: float, alpha: float, beta: float
) -> Array:
    return np.asarray(x / (bias + alpha * neighbour_sums(x * x, depth)) ** beta)
