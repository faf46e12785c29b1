"""The gradient of reductions that pick one of their elements."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..core.stock import stock

if TYPE_CHECKING:
    from ..core.variable import Variable


def shared_among_equals(grad: Variable, x: Variable, picked: Variable, axis: Any) -> Variable:
    """Share `grad` among the elements of `x` that equal `picked`, which keeps the reduced axes."""
    is_picked = stock.base.cast(stock.math.equals(x, picked), x.dtype)
    ties = stock.math.reduce_sum(is_picked, axis, keepdims=True)
    return stock.base.select(is_picked, stock.grad.reduce_sum_bp(x, grad, axis) / ties, 0)
