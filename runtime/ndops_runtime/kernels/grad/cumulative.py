"""The gradients of running sums and products."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

import numpy as np

from ...ops.catalogue import catalogue
from ...values.types import Array
from ..base.cumulative import cumprod, cumsum
from ..gradient_tools.products import product_bp_gradients
from ..numerics.axes import as_rows, axes_of, from_rows
from ..numerics.blocks import MANY
from ..numerics.precision import in_float32

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients


def cumsum_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, exclusive: bool, reverse: bool
) -> Array:
    return cumsum(grad_output, axis, exclusive, not reverse)


def _suffix_totals(factors: Array, terms: Array) -> Array:
    """Solve `total[i] = terms[i] + factors[i + 1] * total[i + 1]` along the last axis.

    Each pass doubles the terms in every total. Nothing is divided, so a factor may be zero.
    """
    totals, links, reach = terms.copy(), factors[..., 1:], 1
    while reach < terms.shape[-1]:
        totals[..., :-reach] += links * totals[..., reach:]
        links = links[..., :-reach] * links[..., reach:]
        reach *= 2
    return totals


@in_float32
def cumprod_bp(
    x: Array, grad_output: Array, axis: tuple[int, ...] | None, exclusive: bool, reverse: bool
) -> Array:
    if x.size >= MANY:
        # Dividing each product by a factor is exact enough, unless a step leaves the range.
        with contextlib.suppress(FloatingPointError), np.errstate(all="raise"):
            terms = cumprod(x, axis, exclusive, reverse) * grad_output
            if np.isfinite(terms).all():
                return np.asarray(cumsum(terms, axis, exclusive, not reverse) / x)
    axes, step = axes_of(x, axis), -1 if reverse else 1
    factors, grads = (as_rows(array, axes)[..., ::step] for array in (x, grad_output))
    if exclusive:  # a factor first appears in the next product
        grads = np.concatenate([grads[..., 1:], np.zeros_like(grads[..., :1])], -1)
    before = cumprod(factors, (-1,), exclusive=True, reverse=False)
    return from_rows((before * _suffix_totals(factors, grads))[..., ::step], x.shape, axes)


def cumprod_bp_gradient(
    grad: Variable, x: Variable, grad_output: Variable, axis: Any, exclusive: bool, reverse: bool
) -> Gradients:
    base = catalogue.base
    return product_bp_gradients(
        x,
        grad_output,
        grad,
        multiply=lambda factors: base.cumprod(factors, axis, exclusive=exclusive, reverse=reverse),
        add=lambda terms: base.cumsum(terms, axis, exclusive=exclusive, reverse=reverse),
        spread=lambda totals: base.cumsum(totals, axis, exclusive=exclusive, reverse=not reverse),
    )
