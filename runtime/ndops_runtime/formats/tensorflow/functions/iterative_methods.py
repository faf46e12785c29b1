"""Iterations, for what the catalogue lacks or computes by another convention."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....ir import control_flow
from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ...conversion import tools

_WINITZKI = 0.147
"""The constant of his approximation, which gives three digits."""


def inverse_erf(x: Variable, tail: Variable) -> Variable:
    """`tail` is `1 - abs(x)`, which the caller may know more exactly."""
    base, math = catalogue.base, catalogue.math
    is_small = tail > 0.5
    logs = base.select(is_small, math.log1p(-x * x), math.log(tail * (2 - tail)))
    middle = 2 / (np.pi * _WINITZKI) + logs / 2
    root = math.sqrt(math.sqrt(middle * middle - logs / _WINITZKI) - middle)
    root = base.select(x < 0, -1.0, base.ones_like(x)) * base.stop_gradient(root)
    for _ in range(4):  # Halley's method
        beyond = math.sign(x) * (tail - math.erfc(abs(root)))
        error = base.select(is_small, math.erf(root) - x, beyond)
        root -= error / (2 / np.sqrt(np.pi) * math.exp(-root * root) + root * error)
    return base.select(math.equals(tail, 0), x * np.inf, root)


def reflected(x: Variable, full_matrices: bool) -> list[Variable]:
    """QR by Householder's reflections, on which the signs of TensorFlow's factors rest."""
    base, math, linalg = catalogue.base, catalogue.math, catalogue.linalg
    height = base.size_at(x, -2)
    count, rows = math.minimum(height, base.size_at(x, -1)), base.range(height)[:, None]

    def trip(variables: Sequence[Variable]) -> list[Variable]:
        at, q, r = variables
        column, is_pivot = base.gather(r, at[None], -1), math.equals(rows, at)
        below, pivot = base.select(rows > at, column, 0), base.gather(column, at[None], -2)
        rest = math.reduce_sum(below * below, -2, keepdims=True)
        length = math.sqrt(pivot * pivot + rest)
        lead = pivot + base.select(pivot < 0, -length, length)
        normal = base.select(is_pivot, lead, below)
        scaled = normal * base.select(rest > 0, math.divide_no_nan(2, lead * lead + rest), 0)
        return [
            at < count,
            at + 1,
            q - linalg.matmul(q @ normal, scaled, transpose_y=True),
            r - scaled @ linalg.matmul(normal, r, transpose_x=True),
        ]

    zeros = base.zeros_like(linalg.matmul(x, x, transpose_y=True))
    identity = zeros + tools.tensor(math.equals(rows, rows[:, 0]), x.dtype)
    _, q, r = control_flow.loose_loop(
        tools.program(), [base.zeros_like(count), identity, x], trip
    ).outputs
    kept = base.range(height if full_matrices else count)
    return [base.gather(q, kept, -1), base.gather(linalg.band_part(r, 0, -1), kept, -2)]


def mirrored(x: Variable) -> Variable:
    """The symmetric matrix with the lower triangle of `x`, which is all that TensorFlow reads."""
    base = catalogue.base
    places = base.range(base.size_at(x, -1))
    return base.select(places[:, None] >= places, x, catalogue.linalg.einsum([x], "...ij->...ji"))


def eigenpairs(x: Variable, compute_v: bool) -> list[Variable]:
    """Shifted until no eigenvalue is negative, a matrix has its eigenvectors as singular vectors.

    The shift would swamp a small eigenvalue, so each is computed from its vector and `x` itself.
    """
    base, math, linalg = catalogue.base, catalogue.math, catalogue.linalg
    wide = mirrored(tools.tensor(x, np.float64))
    shift = 2 * math.reduce_norm2(wide, [-2, -1])[..., None]
    shifted = linalg.matrix_set_diag(wide, linalg.matrix_diag_part(wide) + shift)
    vectors = tools.tensor(linalg.svd(shifted, compute_uv=True)[1])
    values = math.reduce_sum(vectors * (wide @ vectors), -2)
    order = math.argsort(values, axis=-1)
    columns = base.broadcast_to(base.expand_dims(order, -2), base.shape_of(vectors))
    return [
        tools.tensor(base.gather_elements(values, order, axis=-1), x.dtype),
        tools.tensor(base.gather_elements(vectors, columns, axis=-1) if compute_v else [], x.dtype),
    ]
