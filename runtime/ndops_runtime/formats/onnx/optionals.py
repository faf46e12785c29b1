"""ONNX's optionals. One that is sure to hold its element is that element."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from ...core.variable import Variable


class Maybe(NamedTuple):
    is_present: Variable
    element: Variable
    """A stand-in of the right type, if it is absent."""


Value: TypeAlias = Variable | Maybe | None


def element_of(value: Variable | Maybe) -> Variable:
    return value.element if isinstance(value, Maybe) else value
