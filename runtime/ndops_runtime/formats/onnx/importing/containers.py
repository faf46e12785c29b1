"""ONNX's values that are not Variables: sequences of known length, and optionals."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from ....ir.list_gradient_ops import is_list
from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ....values.dtypes import is_float
from ....values.types import DType
from ...conversion import tools


@dataclass(frozen=True)
class Items:
    """A sequence whose length the import knows. Its tensors may have any shapes."""

    tensors: tuple[Variable, ...]
    dtype: DType


@dataclass(frozen=True)
class Maybe:
    """An optional that may be empty. One that surely holds an element is just that element."""

    is_present: Variable
    element: Variable
    """A stand-in of the right type, if it is absent."""


Value: TypeAlias = Variable | Items | Maybe | None


def as_variable(value: Value) -> Variable:
    """Convert to a tensor or a tensor list. If an optional turns out to be empty, the run fails."""
    if value is None:
        tools.refuse("a value that it needs is absent")
    if isinstance(value, Maybe):
        if tools.known(value.is_present) is not True:
            catalogue.base.assert_true(value.is_present)
        return value.element
    if isinstance(value, Variable):
        return value
    items: Variable = tools.built(catalogue.ops.CreateList(dtype=value.dtype))
    for position, tensor in enumerate(value.tensors):
        items = catalogue.lists.write_list(items, tensor, position)
    return items


def float_dtype(value: object) -> DType | None:
    """The dtype of a tensor of floats, and None for any other value."""
    if isinstance(value, Variable) and not is_list(value) and is_float(value.dtype):
        return value.dtype
    return None
