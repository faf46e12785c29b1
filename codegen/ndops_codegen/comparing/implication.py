"""Whether some conditions imply another, as `n > 2` implies `n > 0`.

It searches for a counterexample among small numbers, and those near the conditions' constants.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .terms import Term, Terms

_MOST_TRIALS = 50_000
_OPERATIONS: Mapping[str, Callable[..., Any]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "Div": operator.truediv,
    "FloorDiv": operator.floordiv,
    "Mod": operator.mod,
    "USub": operator.neg,
    "Not": operator.not_,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "And": lambda *parts: all(parts),
    "Or": lambda *parts: any(parts),
    "List": lambda *items: items,
    "In": lambda item, items: item in items,
    "NotIn": lambda item, items: item not in items,
}


def is_implied(
    terms: Terms, condition: Term, premises: Sequence[Term], integers: Mapping[Term, float]
) -> bool:
    """Whether the premises imply the condition. When in doubt, the answer is False.

    `integers` holds the least value of each term that is an integer. Anything other than
    arithmetic, such as `len(axes)`, counts as a number that may have any value.
    """
    if condition in premises:
        return True
    unknowns = set(_unknowns(terms, [condition]))
    relevant = [one for one in premises if unknowns & set(_unknowns(terms, [one]))]
    # With fewer premises it is still sound, and there are fewer unknowns.
    narrow = [one for one in relevant if unknowns >= set(_unknowns(terms, [one]))]
    return any(
        _has_no_counterexample(terms, condition, some, integers) for some in (narrow, relevant)
    )


def _within(terms: Terms, roots: Sequence[Term]) -> list[Term]:
    """The terms that make up the roots, each after its own parts."""
    found = set(roots)
    for term in range(max(roots), -1, -1):
        if term in found and terms.parts[term][0] in _OPERATIONS:
            found.update(terms.parts[term][1:])
    return sorted(found)


def _unknowns(terms: Terms, roots: Sequence[Term]) -> list[Term]:
    known = (*_OPERATIONS, "constant")
    return [term for term in _within(terms, roots) if terms.parts[term][0] not in known]


def _has_no_counterexample(
    terms: Terms, condition: Term, premises: Sequence[Term], integers: Mapping[Term, float]
) -> bool:
    roots = [condition, *premises]
    order, unknowns = _within(terms, roots), _unknowns(terms, roots)
    constants = {term: terms.parts[term][2] for term in order if terms.parts[term][0] == "constant"}
    numbers = {one for one in constants.values() if isinstance(one, (int, float))}
    if len(order) > 100 or not all(isinstance(one, (int, float)) for one in constants.values()):
        return False
    edges = {number * times for number in numbers for times in (-1, 1, 2, 3)} | {*range(-2, 9)}
    edges = {edge for edge in edges if abs(edge) < 1e18}
    whole = {math.floor(edge) + step for edge in edges for step in (-1, 0, 1)}
    marks = sorted({*whole, *edges})
    reals = [*marks, *((low + high) / 2 for low, high in itertools.pairwise(marks))]
    candidates: list[Sequence[float]] = [
        [one for one in whole if one >= integers[term]] if term in integers else reals
        for term in unknowns
    ]
    if math.prod(map(len, candidates)) > _MOST_TRIALS:
        return False
    for trial in itertools.product(*candidates):
        values = constants | dict(zip(unknowns, trial, strict=True))
        for term in order:
            if term not in values:
                name, *parts = terms.parts[term]
                try:
                    values[term] = _OPERATIONS[name](*(values[part] for part in parts))
                except ZeroDivisionError:
                    values[term] = math.nan
                except (TypeError, OverflowError):
                    return False
        if all(values[premise] for premise in premises) and not values[condition]:
            return False
    return True
