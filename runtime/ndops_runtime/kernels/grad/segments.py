"""The gradients of segment reductions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...ops.catalogue import catalogue
from ...values.types import Array
from ..gradient_tools.products import product_bp_gradients
from ..numerics.precision import in_float32, wider_on_overflow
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


def unsorted_segment_sum_bp(
    x: Array, segment_ids: Array, grad_output: Array, num_segments: int
) -> tuple[Array, Array]:
    ids = checked_ids(x, segment_ids, num_segments)
    return grad_output.take(ids, 0), np.zeros_like(segment_ids)


@wider_on_overflow
def unsorted_segment_mean_bp(
    x: Array, segment_ids: Array, grad_output: Array, num_segments: int
) -> tuple[Array, Array]:
    ids = checked_ids(x, segment_ids, num_segments)
    shares = grad_output / segment_lengths(x, ids, num_segments)
    return shares.take(ids, 0), np.zeros_like(segment_ids)


@wider_on_overflow
def unsorted_segment_sqrt_n_bp(
    x: Array, segment_ids: Array, grad_output: Array, num_segments: int
) -> tuple[Array, Array]:
    ids = checked_ids(x, segment_ids, num_segments)
    shares = grad_output / np.sqrt(segment_lengths(x, ids, num_segments))
    return shares.take(ids, 0), np.zeros_like(segment_ids)


@wider_on_overflow
def unsorted_segment_prod_bp(
    x: Array, segment_ids: Array, grad_output: Array, num_segments: int
) -> tuple[Array, Array]:
    ids = checked_ids(x, segment_ids, num_segments)
    # Zeros are counted apart, since a product cannot be divided by them.
    is_zero = (x == 0).astype(np.intp)
    factors = np.where(is_zero, 1, x)
    other_zeros = segment_sums(is_zero, ids, num_segments).take(ids, 0) - is_zero
    others = segment_products(factors, ids, num_segments).take(ids, 0) / factors
    return np.where(other_zeros, 0, others * grad_output.take(ids, 0)), np.zeros_like(segment_ids)


@in_float32
def unsorted_segment_max_bp(
    x: Array, segment_ids: Array, grad_output: Array, num_segments: int
) -> tuple[Array, Array]:
    ids = checked_ids(x, segment_ids, num_segments)
    is_maximum = x == segment_extremes(np.maximum, x, ids, num_segments).take(ids, 0)
    return np.where(is_maximum, grad_output.take(ids, 0), 0), np.zeros_like(segment_ids)


def unsorted_segment_min_bp(
    x: Array, segment_ids: Array, grad_output: Array, num_segments: int
) -> tuple[Array, Array]:
    return unsorted_segment_max_bp(-x, segment_ids, grad_output, num_segments)


# As in ND4J, the ids need not be sorted for a gradient, and most of these ops give the ids back.


def segment_sum_bp(x: Array, segment_ids: Array, grad_output: Array) -> tuple[Array, Array]:
    return unsorted_segment_sum_bp(x, segment_ids, grad_output, len(grad_output))


def segment_mean_bp(x: Array, segment_ids: Array, grad_output: Array) -> tuple[Array, Array]:
    grad_x, _ = unsorted_segment_mean_bp(x, segment_ids, grad_output, len(grad_output))
    return grad_x, segment_ids.copy()


def segment_prod_bp(x: Array, segment_ids: Array, grad_output: Array) -> tuple[Array, Array]:
    grad_x, _ = unsorted_segment_prod_bp(x, segment_ids, grad_output, len(grad_output))
    return grad_x, segment_ids.copy()


def segment_max_bp(x: Array, segment_ids: Array, grad_output: Array) -> tuple[Array, Array]:
    grad_x, _ = unsorted_segment_max_bp(x, segment_ids, grad_output, len(grad_output))
    return grad_x, segment_ids.copy()


def segment_min_bp(x: Array, segment_ids: Array, grad_output: Array) -> tuple[Array, Array]:
    grad_x, _ = unsorted_segment_min_bp(x, segment_ids, grad_output, len(grad_output))
    return grad_x, segment_ids.copy()


def segment_prod_bp_gradient(
    grad: Variable, x: Variable, segment_ids: Variable, grad_output: Variable
) -> Gradients:
    base = catalogue.base
    count = base.shape_of(grad_output)[0]
    return product_bp_gradients(
        x,
        grad_output,
        grad,
        multiply=lambda factors: base.unsorted_segment_prod(factors, segment_ids, count),
        add=lambda terms: base.unsorted_segment_sum(terms, segment_ids, count),
        spread=lambda totals: catalogue.grad.segment_sum_bp(x, segment_ids, totals).grad_x,
    )
