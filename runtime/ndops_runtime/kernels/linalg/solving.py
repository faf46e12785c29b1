"""Linear equations, inverses and determinants."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ...signature.slots import Slots
from ...values.specs import Shape, TensorSpec, broadcast_shapes, same_size
from ...values.types import Array
from ..numerics.precision import in_float32
from .decompositions import cholesky


def _solution_shape(a: Shape, b: Shape) -> Shape:
    if len(a) < 2 or not b:
        raise ValueError(f"a must have at least 2 axes and b at least one, not shapes {a} and {b}")
    same_size(a[-2], b[-2:][0], "the rows of a and of b")
    return (*(broadcast_shapes(a[:-2], b[:-2]) or ()), a[-1], *b[1:][-1:])


def _solve_with(method: Callable[[Array, Array], Array], a: Array, b: Array) -> Array:
    """Run `method`, which needs `b` to be a matrix."""
    _solution_shape(a.shape, b.shape)
    return method(a, b[:, None])[..., 0] if b.ndim == 1 else method(a, b)


def _substitute(a: Array, b: Array, lower: bool) -> Array:
    batch, size = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-1]
    solution = np.empty(batch + b.shape[-2:], b.dtype)
    for at in range(size) if lower else reversed(range(size)):
        row, known = slice(at, at + 1), slice(at) if lower else slice(at + 1, size)
        rest = b[..., row, :] - a[..., row, known] @ solution[..., known, :]
        solution[..., row, :] = rest / a[..., row, row]
    return solution


@in_float32
def solve(a: Array, b: Array, adjoint: bool) -> Array:
    return _solve_with(np.linalg.solve, a.mT if adjoint else a, b)


@in_float32
def triangular_solve(a: Array, b: Array, lower: bool, adjoint: bool) -> Array:
    return _solve_with(lambda a, b: _substitute(a, b, lower != adjoint), a.mT if adjoint else a, b)


def _by_singular_values(a: Array, b: Array, l2: float) -> Array:
    """Find the least-squares solution of least norm, for a matrix of any rank.

    The rank is judged after scaling the columns to one size, so that their units do not matter.
    """
    wide = a.astype(np.float64)
    sizes = np.abs(wide).max(-2, keepdims=True, initial=0)
    sizes[sizes == 0] = 1
    balanced = np.linalg.svd(wide / sizes, compute_uv=False)
    noise = max(float(np.finfo(a.dtype).eps), max(a.shape[-2:]) * 2.0**-52)
    counts = balanced > noise * balanced[..., :1]
    # A solution that is unique can be found in those units too.
    is_unique = (counts.sum(-1) == a.shape[-1]) & (l2 == 0)
    units = np.where(is_unique[..., None, None], sizes, 1)
    u, s, v_transposed = np.linalg.svd(wide / units, full_matrices=False)
    s = np.where(counts & (s > 0), s, np.inf)
    solution = v_transposed.mT / (s + l2 / s)[..., None, :] @ (u.mT @ b)
    return np.asarray(solution / units.mT, a.dtype)


def _is_well_posed(gram: Array) -> bool:
    """Whether no square has left the range, and solving leaves half of the digits."""
    limits, squares = np.finfo(gram.dtype), gram.diagonal(0, -2, -1)
    if not np.all((squares > limits.tiny / limits.eps) & (squares < limits.max * limits.eps)):
        return False
    try:
        pivots = np.linalg.cholesky(gram).diagonal(0, -2, -1)
    except np.linalg.LinAlgError:
        return False
    return bool(np.all(pivots * pivots > np.sqrt(limits.eps) * squares))


def _by_normal_equations(a: Array, b: Array, l2: float) -> Array:
    rows, columns = a.shape[-2:]
    with np.errstate(all="ignore"):
        gram = a @ a.mT if rows < columns else a.mT @ a
    gram += l2 * np.eye(min(rows, columns), dtype=a.dtype)
    if not _is_well_posed(gram) and np.isfinite(a).all():
        return _by_singular_values(a, b, l2)
    if rows < columns:
        return np.asarray(a.mT @ np.linalg.solve(gram, b))
    return np.linalg.solve(gram, a.mT @ b)


def _by_qr(a: Array, b: Array, l2: float) -> Array:
    if l2 and np.isfinite(a).all():
        return _by_singular_values(a, b, l2)
    q, r = np.linalg.qr(a[..., : a.shape[-2]])
    # A diagonal element of `r` is the part of its column that the earlier columns do not span.
    unexplained, whole = np.abs(r.diagonal(0, -2, -1)), np.abs(r).max(-2, initial=0)
    if np.any(unexplained <= np.sqrt(np.finfo(a.dtype).eps) * whole) and np.isfinite(a).all():
        return _by_singular_values(a, b, 0)
    leading = _substitute(r, q.mT @ b, lower=False)
    surplus = a.shape[-1] - r.shape[-1]
    return np.pad(leading, [(0, 0)] * (leading.ndim - 2) + [(0, surplus), (0, 0)])


@in_float32
def lstsq(a: Array, b: Array, l2: float, fast: bool) -> Array:
    return _solve_with(functools.partial(_by_normal_equations if fast else _by_qr, l2=l2), a, b)


def lstsq_from_nd4j(fast: bool = True) -> dict[str, float]:
    return {} if fast else {"l2": 0.0}


def lstsq_encode(a: Any, b: Any, l2: float, fast: bool) -> Slots:
    """Only ND4J's fast method applies `l2`. With it, both methods have the same solution."""
    return Slots([a, b], t_args=[l2], b_args=[fast or l2 != 0])


def lstsq_specs(a: TensorSpec, b: TensorSpec) -> TensorSpec:
    if a.shape is None or b.shape is None:
        return TensorSpec(None, a.dtype)
    return TensorSpec(_solution_shape(a.shape, b.shape), a.dtype)


@in_float32
def inv(x: Array) -> Array:
    return np.linalg.inv(x)


@in_float32
def det(x: Array) -> Array:
    return np.asarray(np.linalg.det(x))


@in_float32
def log_abs_det(x: Array) -> Array:
    return np.asarray(np.linalg.slogdet(x).logabsdet)


@in_float32
def logdet(x: Array) -> Array:
    return np.asarray(2 * np.log(cholesky(x).diagonal(0, -2, -1)).sum(-1))
