"""The second derivatives of products of many factors, built from the catalogue's ops."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...ops.catalogue import catalogue

if TYPE_CHECKING:
    from ...ir.variable import Variable


def product_bp_gradients(
    x: Variable,
    grad_output: Variable,
    direction: Variable,
    multiply: Callable[[Variable], Variable],
    add: Callable[[Variable], Variable],
    spread: Callable[[Variable], Variable],
) -> dict[str, Variable]:
    """The gradients of a product's `_bp` op, whose own result has the gradient `direction`.

    `multiply` and `add` reduce each group of elements that form a product. `spread` is the gradient
    of `add`: it gives each element the total of the groups that it is in.

    A derivative leaves out one factor, and a second derivative two. Dividing does that for all
    but zeros, so those are counted apart: a term remains only if it leaves out every zero.
    """
    select, equals = catalogue.base.select, catalogue.math.equals
    is_zero = catalogue.base.cast(equals(x, 0), x.dtype)
    nonzero = select(is_zero, 1, x)
    zeros, products = add(is_zero), multiply(nonzero)
    rates, pushes = (1 - is_zero) * direction / nonzero, is_zero * direction
    rate, push = add(rates), add(pushes)
    with_none, with_one, with_two = (select(equals(zeros, n), products, 0) for n in range(3))

    def gathered(terms: Variable) -> Variable:
        return spread(grad_output * terms)

    change = with_none * rate + with_one * push
    at_others = (gathered(change) - rates * gathered(with_none)) / nonzero
    at_zeros = gathered(with_one * rate + with_two * push) - pushes * gathered(with_two)
    return {"x": select(is_zero, at_zeros, at_others), "grad_output": change}
