"""Well-conditioned matrices for the tests of linear algebra."""

import numpy as np

SQUARES = [((3, 3), np.float64), ((2, 2, 2), np.float32), ((4, 4), np.float64)]


def dominant(draw, shape, dtype):
    """Its diagonal outweighs the rest, so its eigenvalues have positive real parts."""
    return (draw.uniform(-0.5, 0.5, *shape) + 2 * np.eye(*shape[-2:])).round(3).astype(dtype)


def positive_definite(draw, shape, dtype):
    half = dominant(draw, shape, np.float64)
    return (half + half.mT).round(3).astype(dtype)
