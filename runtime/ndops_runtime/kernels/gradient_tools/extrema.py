"""The gradient of reductions that pick one of their elements."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...ops.catalogue import catalogue

if TYPE_CHECKING:
    from ...ir.variable import Variable


def share_among_ties(grad: Variable, x: Variable, picked: Variable, axis: Any) -> Variable:
    """Share `grad` among the elements of `x` that equal `picked`, which keeps the reduced axes."""
    is_picked = catalogue.base.cast(catalogue.math.equals(x, picked), x.dtype)
    ties = catalogue.math.reduce_sum(is_picked, axis, keepdims=True)
    return catalogue.base.select(is_picked, catalogue.grad.reduce_sum_bp(x, grad, axis) / ties, 0)
