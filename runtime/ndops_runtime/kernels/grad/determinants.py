"""The gradient of a determinant."""

from __future__ import annotations

import numpy as np

from ...values.types import Array
from .reductions import reduce_prod_bp


def _by_singular_values(x: Array) -> Array:
    """Find the cofactors of singular matrices, from the products of their singular values."""
    u, s, v_transposed = np.linalg.svd(x)
    signs = np.sign(np.linalg.det(u @ v_transposed))
    return np.asarray(u * reduce_prod_bp(s, signs, (-1,), False)[..., None, :] @ v_transposed)


def _cofactors(x: Array) -> Array:
    """Find the cofactors of a stack of matrices, as the determinant times the inverse's transpose.

    That is accurate even near a singular matrix, since the errors of the two factors cancel.
    """
    with np.errstate(all="ignore"):
        determinants = np.linalg.det(x)
    is_regular = np.isfinite(determinants) & (np.abs(determinants) > 1e-150)
    cofactors = np.full(x.shape, np.nan)
    cofactors[is_regular] = determinants[is_regular, None, None] * np.linalg.inv(x[is_regular]).mT
    if not is_regular.all():
        others = ~is_regular & np.isfinite(x).all((1, 2))
        cofactors[others] = _by_singular_values(x[others])
    return cofactors


def det_bp(x: Array, grad_output: Array) -> Array:
    if not x.size:
        return x.copy()
    cofactors = _cofactors(x.astype(np.float64).reshape(-1, *x.shape[-2:])).reshape(x.shape)
    return np.asarray(cofactors * grad_output.astype(np.float64)[..., None, None], x.dtype)
