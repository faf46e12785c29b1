"""Matrix factorisations."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...ops.catalogue import catalogue
from ...values.types import Array, DType
from ..numerics.precision import in_float32

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients

# Products such as `a @ d @ a.T` are symmetric only up to rounding.
_ASYMMETRY = 1e-4
# Rounding a matrix to one of these dtypes can move equal singular values this far apart, relative
# to their size.
_ROUNDING = {"float32": 2.0**-20, "float16": 2.0**-10, "bfloat16": 2.0**-8}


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


def _refusal_if_undetermined(
    x: Variable, s: Variable, grad_s: Variable, grad_u: Variable, grad_v: Variable
) -> Variable:
    """A zero that fails at run time if the loss uses singular vectors that `x` does not determine.

    Equal values share a subspace, in which any vectors will do; so does a value of 0 with the
    null space of a matrix that is not square. The gradient is then 0 / 0, and its limit depends
    on the loss in a way that the incoming gradients do not tell.
    """
    base, math = catalogue.base, catalogue.math
    has_vectors = math.logical_or(math.any(grad_u, -2), math.any(grad_v, -2))
    has_value = math.logical_and(
        math.any(has_vectors, -1, keepdims=True), math.not_equals(grad_s, 0)
    )
    is_used = math.logical_or(has_vectors, has_value)
    # LAPACK works in float64, and its values are then rounded to the dtype.
    noise = math.reduce_max(s, -1, keepdims=True) * 2.0**-48
    slack = noise + s * _ROUNDING.get(s.dtype.name, 0.0)
    equals = math.count_nonzero(math.abs(s[..., None] - s[..., None, :]) <= slack[..., None], -1)
    sizes = base.shape_of(x)
    is_null = math.logical_and(s <= noise, math.not_equals(sizes[-1], sizes[-2]))
    is_lost = math.any(math.logical_and(is_used, math.logical_or(equals > 1, is_null)))
    return base.check_numerics(
        base.cast(base.select(is_lost, np.nan, 0.0), s.dtype),
        "svd: the vectors of singular values that repeat or vanish have no gradient",
    )


def svd_gradient(
    x: Variable,
    full_matrices: bool,
    s: Variable,
    u: Variable | None,
    v: Variable | None,
    grad_s: Variable,
    grad_u: Variable,
    grad_v: Variable,
) -> Gradients:
    linalg = catalogue.linalg
    if u is None or v is None:
        thin = linalg.svd(x)
        assert thin.u is not None and thin.v is not None
        return {"x": linalg.matmul(thin.u * grad_s[..., None, :], thin.v, transpose_y=True)}
    if full_matrices and (x.shape is None or x.shape[-1] is None or x.shape[-1] != x.shape[-2]):
        raise ValueError(
            "with full_matrices, only a matrix that is known to be square has a gradient"
        )
    across, down = s[..., None, :], s[..., None]
    over = catalogue.math.divide_no_nan
    turn_u = linalg.matmul(u, grad_u, transpose_x=True)
    turn_v = linalg.matmul(v, grad_v, transpose_x=True)
    skew_u, skew_v = turn_u - turn_u.mT, turn_v - turn_v.mT
    core = (over(skew_u + skew_v, across - down) + over(skew_u - skew_v, across + down)) / 2
    core = core + _refusal_if_undetermined(x, s, grad_s, grad_u, grad_v)
    left = u @ (core + linalg.matrix_diag(grad_s)) + over(grad_u - u @ turn_u, across)
    right = over(grad_v - v @ turn_v, across)
    return {
        "x": linalg.matmul(left, v, transpose_y=True) + linalg.matmul(u, right, transpose_y=True)
    }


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
