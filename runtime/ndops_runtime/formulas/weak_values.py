"""Keep a formula's literals, options and sizes weak, so that they take a tensor's dtype.

For example, `x / sqrt(d)` is float32 if `x` is. Python's numbers and lists are weak already. A size
that only a run can tell is a Variable, so it is marked by the class WeakVariable.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..ir.variable import Variable
from ..ops.catalogue import catalogue

_OPERATORS = (
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "and",
    "or",
    "xor",
    "lshift",
    "rshift",
)


class WeakVariable(Variable):
    """An int64 or a float64 that an op converts to the dtype of its other operands."""

    __slots__ = ()
    is_weak = True

    def astype(self, dtype: DTypeLike) -> Variable:
        return catalogue.base.cast(self, dtype)

    def __neg__(self) -> Any:
        return weakly(catalogue.math.neg, self)

    def __pow__(self, other: Any) -> Any:
        return weakly(_power, self, other)

    def __rpow__(self, other: Any) -> Any:
        return weakly(_power, other, self)

    def __getitem__(self, key: object) -> Any:
        return weakly(Variable.__getitem__, self, key)


def _weak_operator(name: str) -> Callable[[Variable, Any], Any]:
    return lambda self, other: weakly(getattr(Variable, name), self, other)


for _name in (f"__{side}{name}__" for name in _OPERATORS for side in ("", "r")):
    setattr(WeakVariable, _name, _weak_operator(_name))


def _power(base: Any, exponent: Any) -> Any:
    """As in Python, a negative power of an integer is a fraction."""
    may_be_negative = isinstance(exponent, Variable) or np.any(np.less(exponent, 0))
    return catalogue.math.pow(
        base * 1.0 if may_be_negative and is_weak(exponent) else base, exponent
    )


def is_weak(value: object) -> bool:
    if isinstance(value, (list, tuple)):
        return all(map(is_weak, value))
    return (
        value.is_weak
        if isinstance(value, Variable)
        else not isinstance(value, (np.ndarray, np.generic))
    )


def as_weak(value: Any) -> Any:
    """Make a value weak. A Variable is changed in place, so no other code may be using it."""
    if not isinstance(value, Variable):
        return value.tolist() if isinstance(value, (np.ndarray, np.generic)) else value
    variable = value.materialize()
    variable.__class__ = WeakVariable
    return variable


def without_weak_mark(value: Any) -> Any:
    """Make a weak Variable an ordinary one again, in place. It also takes a list of them."""
    if type(value) in (list, tuple):
        return type(value)(map(without_weak_mark, value))
    if isinstance(value, Variable) and value.is_weak:
        value.__class__ = Variable
    return value


def weakly(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Call an op. Its result is weak if all its arguments are, as that of `sqrt(d)` is."""
    result = function(*arguments, **keywords)
    return as_weak(result) if is_weak((*arguments, *keywords.values())) else result
