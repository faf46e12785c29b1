"""Small steps that the ops on batches of matrices share."""

from __future__ import annotations

import numpy as np

from ...values.types import Array

# Products such as `a @ d @ a.T` are symmetric only up to rounding.
_ASYMMETRY = 1e-4


def cholesky_factor(x: Array) -> Array:
    scale = np.abs(x).max((-2, -1), keepdims=True, initial=0)
    skew = x.mT - x
    if np.any(np.abs(skew) > _ASYMMETRY * scale):
        raise ValueError("x must be symmetric")
    return np.linalg.cholesky(x + skew / 2)
