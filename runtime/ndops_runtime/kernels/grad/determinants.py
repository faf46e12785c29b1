"""The gradient of a determinant."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...core.stock import stock
from ...values.specs import TensorSpec, same_shape, spec_of
from ...values.types import Array
from ..linalg.matrices import square_specs, transposed
from .reductions import reduce_prod_bp

if TYPE_CHECKING:
    from ...core.op import Gradients
    from ...core.variable import Variable


def _by_singular_values(x: Array) -> Array:
    """The cofactors of a diagonal matrix are the products of its other elements."""
    u, s, v_transposed = np.linalg.svd(x)
    signs = np.sign(np.linalg.det(u @ v_transposed))
    return np.asarray(u * reduce_prod_bp(s, signs, (-1,), False)[..., None, :] @ v_transposed)


def _cofactors(x: Array) -> Array:
    """Of a stack of matrices. The errors of a tiny determinant and a huge inverse cancel."""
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
    det_bp_specs(spec_of(x), spec_of(grad_output))
    if not x.size:
        return x.copy()
    cofactors = _cofactors(x.astype(np.float64).reshape(-1, *x.shape[-2:])).reshape(x.shape)
    return np.asarray(cofactors * grad_output.astype(np.float64)[..., None, None], x.dtype)


def det_bp_specs(x: TensorSpec, grad_output: TensorSpec) -> TensorSpec:
    matrices = square_specs(x)
    same_shape(grad_output.shape, matrices.shape and matrices.shape[:-2], "grad_output")
    return matrices


def det_bp_gradient(grad: Variable, x: Variable, grad_output: Variable) -> Gradients:
    """Between the singular vectors, a second derivative is a product of all but two values."""
    base, linalg, math = stock.base, stock.linalg, stock.math
    s, u, v = linalg.svd(x)
    assert u is not None and v is not None
    identity = linalg.matrix_diag(base.ones_like(s))
    but_one = s[..., None, :] * (1 - identity) + identity
    but_two = stock.grad.reduce_prod_bp(but_one, 1, -1) * (1 - identity)
    turned = linalg.matmul(u, grad, transpose_x=True) @ v
    diagonal = math.reduce_sum(but_two * linalg.matrix_diag_part(turned)[..., None, :], -1)
    core = linalg.matrix_diag(diagonal) - but_two * transposed(turned)
    factor = grad_output * math.sign(linalg.det(u) * linalg.det(v))
    cofactors = stock.grad.det_bp(x, base.ones_like(grad_output))
    return {
        "x": factor[..., None, None] * linalg.matmul(u @ core, v, transpose_y=True),
        "grad_output": math.reduce_sum(grad * cofactors, (-2, -1)),
    }
