"""Forms of kernels that write their float32 or float64 result to an array `out`.

A region uses them to work in its scratch arrays. An elementwise one may overwrite an operand.
"""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from ...kernels.numerics.row_sums import row_sums
from ...values.types import Array

STORES: dict[str, Callable[..., object]] = {
    "subtract": np.subtract,
    "divide": np.divide,
    "neg": np.negative,
    **{name: getattr(np, name) for name in ("abs", "square", "reciprocal", "floor", "ceil")},
}
"""The ufunc for each op whose kernel is more than a ufunc only for integers or booleans."""


def row_totals(kernel: Callable[..., Array], is_mean: bool, *factors: Array, out: Array) -> None:
    """The sums or means along the last axis of one tensor, or of the product of two.

    Where a total is not finite, the op's `kernel` gives the right values and warnings.
    """
    if (totals := row_sums(*factors)) is not None:
        np.divide(totals.reshape(out.shape), factors[0].shape[-1] if is_mean else 1, out=out)
    else:
        np.copyto(out, kernel(functools.reduce(np.multiply, factors)))


def row_norms(kernel: Callable[..., Array], x: Array, out: Array) -> None:
    """Write the norm of each row. If a square may have left the range, `kernel` computes them."""
    if (totals := row_sums(x, x)) is not None:
        np.sqrt(totals.reshape(out.shape), out=out)
    else:
        np.copyto(out, kernel(x))
