"""The second derivatives of products of many factors, built from the catalogue's ops."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ...ops.catalogue import catalogue

if TYPE_CHECKING:
    from ...ir.variable import Variable


class Grouping(NamedTuple):
    """Says which elements are multiplied together, by functions that reduce each group."""

    products: Callable[[Variable], Variable]
    sums: Callable[[Variable], Variable]
    spread: Callable[[Variable], Variable]
    """The gradient of `sums`: each element gets the total of the groups that it is in."""


def product_changes(
    groups: Grouping, x: Variable, grad_output: Variable, direction: Variable
) -> tuple[Variable, Variable]:
    """Return the derivatives along `direction` of the products' gradient, and of the products.

    A derivative leaves out one factor, and a second derivative two. Dividing does that for all
    but zeros, so those are counted apart: a term remains only if it leaves out every zero.
    """
    select, equals = catalogue.base.select, catalogue.math.equals
    is_zero = catalogue.base.cast(equals(x, 0), x.dtype)
    nonzero = select(is_zero, 1, x)
    zeros, products = groups.sums(is_zero), groups.products(nonzero)
    rates, pushes = (1 - is_zero) * direction / nonzero, is_zero * direction
    rate, push = groups.sums(rates), groups.sums(pushes)
    with_none, with_one, with_two = (select(equals(zeros, n), products, 0) for n in range(3))

    def gathered(terms: Variable) -> Variable:
        return groups.spread(grad_output * terms)

    change = with_none * rate + with_one * push
    at_others = (gathered(change) - rates * gathered(with_none)) / nonzero
    at_zeros = gathered(with_one * rate + with_two * push) - pushes * gathered(with_two)
    return select(is_zero, at_zeros, at_others), change
