"""Tests for the values that a linked function can pass straight to the catalogue's function.

Any other value goes through ND4J's slots, which convert it: there 2.0 passes for an integer, and 1
for a choice.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeGuard

import numpy as np

from ...errors import BAD_CALL
from ...signature.binding import ALL_AXES
from ...values import convert
from ..type_hints import T, Tensor, Tensors


def first_given(*values: object) -> Any:
    """The first value that is not None, for an option that has several names."""
    for value in values:
        if value is not None:
            break
    return value


def is_boolean(value: object) -> TypeGuard[bool]:
    return type(value) is bool or (type(value) is int and value in (0, 1))


def is_integer(value: object) -> TypeGuard[int]:
    return type(value) is int


def is_fraction(value: object) -> TypeGuard[float]:
    return type(value) is float


def is_number(value: object) -> TypeGuard[float]:
    return type(value) is float or type(value) is int


def is_text(value: object) -> TypeGuard[Any]:
    return type(value) is str


def is_list(value: Tensors[T] | None) -> TypeGuard[Sequence[Tensor[T]]]:
    return type(value) in (list, tuple) and bool(value)


def are_integers(value: object, count: int = 0) -> TypeGuard[int | Sequence[int]]:
    """Whether it is one integer, or a list of `count` integers. A count of 0 allows any length."""
    if type(value) is not list and type(value) is not tuple:
        return type(value) is int and value != ALL_AXES
    return set(map(type, value)) == {int} and value[0] != ALL_AXES and count in (0, len(value))


def is_dtype(value: object) -> TypeGuard[Any]:
    try:
        convert.dtype(value)
    except BAD_CALL:
        return False
    return not isinstance(value, np.number)  # in a slot, that is a dtype's code
