"""The gradients of segment reductions."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ...ops.catalogue import catalogue
from ...values.types import Array
from ..gradient_tools.products import Grouping, product_changes
from ..numerics.precision import wider_on_overflow
from ..numerics.segment_reductions import (
    checked_ids,
    segment_extremes,
    segment_lengths,
    segment_products,
    segment_sums,
)

if TYPE_CHECKING:
    from ...ir.variable import Variable
    from ...ops.op import Gradients


_Rule = Callable[[Array, Array, Array], Array]


def _of_sum(x: Array, ids: Array, grad: Array) -> Array:
    return grad.take(ids, 0)


def _of_mean(x: Array, ids: Array, grad: Array) -> Array:
    return _of_sum(x, ids, grad / segment_lengths(x, ids, len(grad)))


def _of_sqrt_n(x: Array, ids: Array, grad: Array) -> Array:
    return _of_sum(x, ids, grad / np.sqrt(segment_lengths(x, ids, len(grad))))


def _of_max(x: Array, ids: Array, grad: Array) -> Array:
    maxima = segment_extremes(np.maximum, x, ids, len(grad))
    return np.where(x == maxima.take(ids, 0), grad.take(ids, 0), 0)


def _of_min(x: Array, ids: Array, grad: Array) -> Array:
    return _of_max(-x, ids, grad)


def _of_prod(x: Array, ids: Array, grad: Array) -> Array:
    # Zeros are counted apart, since a product cannot be divided by them.
    is_zero = (x == 0).astype(np.intp)
    factors = np.where(is_zero, 1, x)
    other_zeros = segment_sums(is_zero, ids, len(grad)).take(ids, 0) - is_zero
    others = segment_products(factors, ids, len(grad)).take(ids, 0) / factors
    return np.where(other_zeros, 0, others * grad.take(ids, 0))


@wider_on_overflow
def _backward(rule: _Rule, x: Array, segment_ids: Array, grad: Array) -> Array:
    """Check the ids and apply a rule. As in ND4J, the ids need not be sorted for a gradient."""
    return rule(x, checked_ids(x, segment_ids, len(grad)), grad)


def segment_sum_bp(x: Array, segment_ids: Array, grad_output: Array) -> tuple[Array, Array]:
    return _backward(_of_sum, x, segment_ids, grad_output), np.zeros_like(segment_ids)


def segment_mean_bp(x: Array, segment_ids: Array, grad_output: Array) -> tuple[Array, Array]:
    return _backward(_of_mean, x, segment_ids, grad_output), segment_ids.copy()


def segment_prod_bp(x: Array, segment_ids: Array, grad_output: Array) -> tuple[Array, Array]:
    return _backward(_of_prod, x, segment_ids, grad_output), segment_ids.copy()


def segment_max_bp(x: Array, segment_ids: Array, grad_output: Array) -> tuple[Array, Array]:
    return _backward(_of_max, x, segment_ids, grad_output), segment_ids.copy()


def segment_min_bp(x: Array, segment_ids: Array, grad_output: Array) -> tuple[Array, Array]:
    return _backward(_of_min, x, segment_ids, grad_output), segment_ids.copy()


def unsorted_segment_sum_bp(
    x: Array, segment_ids: Array, grad_output: Array, num_segments: int
) -> tuple[Array, Array]:
    return _backward(_of_sum, x, segment_ids, grad_output), np.zeros_like(segment_ids)


def unsorted_segment_mean_bp(
    x: Array, segment_ids: Array, grad_output: Array, num_segments: int
) -> tuple[Array, Array]:
    return _backward(_of_mean, x, segment_ids, grad_output), np.zeros_like(segment_ids)


def unsorted_segment_prod_bp(
    x: Array, segment_ids: Array, grad_output: Array, num_segments: int
) -> tuple[Array, Array]:
    return _backward(_of_prod, x, segment_ids, grad_output), np.zeros_like(segment_ids)


def unsorted_segment_max_bp(
    x: Array, segment_ids: Array, grad_output: Array, num_segments: int
) -> tuple[Array, Array]:
    return _backward(_of_max, x, segment_ids, grad_output), np.zeros_like(segment_ids)


def unsorted_segment_min_bp(
    x: Array, segment_ids: Array, grad_output: Array, num_segments: int
) -> tuple[Array, Array]:
    return _backward(_of_min, x, segment_ids, grad_output), np.zeros_like(segment_ids)


def unsorted_segment_sqrt_n_bp(
    x: Array, segment_ids: Array, grad_output: Array, num_segments: int
) -> tuple[Array, Array]:
    return _backward(_of_sqrt_n, x, segment_ids, grad_output), np.zeros_like(segment_ids)


def segment_prod_bp_gradient(
    grad: Variable, x: Variable, segment_ids: Variable, grad_output: Variable
) -> Gradients:
    base = catalogue.base
    count = base.shape_of(grad_output)[0]
    groups = Grouping(
        lambda factors: base.unsorted_segment_prod(factors, segment_ids, count),
        lambda terms: base.unsorted_segment_sum(terms, segment_ids, count),
        lambda totals: catalogue.grad.segment_sum_bp(x, segment_ids, totals).grad_x,
    )
    of_x, of_grad_output = product_changes(groups, x, grad_output, grad)
    return {"x": of_x, "grad_output": of_grad_output}
