"""Matrix factorisations."""

from __future__ import annotations

import numpy as np

from ...values.types import Array, DType
from ..numerics.precision import in_float32

# Products such as `a @ d @ a.T` are symmetric only up to rounding.
_ASYMMETRY = 1e-4


@in_float32
def cholesky(x: Array) -> Array:
    scale = np.abs(x).max((-2, -1), keepdims=True, initial=0)
    skew = x.mT - x
    if np.any(np.abs(skew) > _ASYMMETRY * scale):
        raise ValueError("x must be symmetric")
    return np.linalg.cholesky(x + skew / 2)


@in_float32
def lu(x: Array, index_dtype: DType) -> tuple[Array, Array]:
    import scipy.linalg

    if x.size == 0 or x.shape[-1] == 1:
        return x.copy(), np.zeros(x.shape[:-1], index_dtype)
    places, lower, upper = scipy.linalg.lu(x, p_indices=True, check_finite=False)
    return np.tril(lower, -1) + upper, np.argsort(places).astype(index_dtype)


def _with_reflected_complement(q: Array, count: int) -> Array:
    """Rotate the columns of `q` after the first `count`, so that they equal ND4J's.

    Any orthonormal columns would do there, and LAPACK picks others than ND4J does. Repeating ND4J's
    Householder reflections on `q` shows the rotation between the two.
    """
    rest = q
    for _ in range(count):
        normal = rest[..., :1].copy()
        normal[..., 0, 0] -= 1
        length = normal.mT @ normal
        is_aligned = length <= np.finfo(q.dtype).eps
        rest = rest - normal * (2 / np.where(is_aligned, np.inf, length)) @ (normal.mT @ rest)
        rest = rest[..., 1:, 1:]
    return np.concatenate([q[..., :count], q[..., count:] @ rest.mT], -1)


@in_float32
def qr(x: Array, full_matrices: bool) -> tuple[Array, Array]:
    rows, columns = x.shape[-2:]
    q, r = np.linalg.qr(x, "complete" if full_matrices else "reduced")
    signs = np.ones(r.shape[:-1], x.dtype)
    is_wrong = (x.diagonal(0, -2, -1) > 0) != (r.diagonal(0, -2, -1) > 0)
    signs[..., : min(rows, columns)][is_wrong] = -1
    if 0 < rows <= columns:  # one reflection for each row but the last fixes the determinant
        signs[..., -1] *= np.linalg.slogdet(q).sign * signs.prod(-1) * (-1) ** (rows - 1)
    q, r = q * signs[..., None, :], np.triu(r * signs[..., None])
    return _with_reflected_complement(q, columns) if q.shape[-1] > columns else q, r


@in_float32
def svd(
    x: Array, full_matrices: bool, compute_uv: bool
) -> tuple[Array, Array | None, Array | None]:
    if not compute_uv:
        return np.linalg.svd(x, compute_uv=False), None, None
    u, s, v_transposed = np.linalg.svd(x, full_matrices)
    return s, u, v_transposed.mT


def _as_pairs(numbers: Array) -> Array:
    return np.stack([numbers.real, numbers.imag], -1)


@in_float32
def eig(x: Array) -> tuple[Array, Array]:
    values, vectors = np.linalg.eig(x)
    return _as_pairs(values), _as_pairs(vectors)


@in_float32
def sqrtm(x: Array) -> Array:
    import scipy.linalg

    roots = np.empty(x.shape, x.dtype)
    for at in np.ndindex(x.shape[:-2]) if x.size else ():
        root = np.asarray(scipy.linalg.sqrtm(x[at].astype(np.float64)))
        # Rounding can turn an eigenvalue of zero slightly negative, and its root is larger.
        if np.abs(root.imag).max() > 10 * np.sqrt(np.finfo(x.dtype).eps) * np.abs(root).max():
            raise ValueError("x has a negative eigenvalue, so it has no real square root")
        roots[at] = root.real
    return roots
