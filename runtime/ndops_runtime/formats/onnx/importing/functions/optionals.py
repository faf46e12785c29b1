"""ONNX's optionals: values that may be absent."""

from __future__ import annotations

import numpy as np

from .....ir.variable import Variable
from .....values.specs import TensorListSpec, TensorSpec
from ....conversion import tools
from ..containers import Items, Maybe, Value, as_variable


def optional(x: Value, type: TensorSpec | None) -> Value:
    if x is not None:
        return x
    if not isinstance(type, TensorSpec):
        tools.refuse("it needs an input or a type")
    if isinstance(type, TensorListSpec):
        return Maybe(tools.tensor(False), as_variable(Items((), type.dtype)))
    return Maybe(
        tools.tensor(False), tools.tensor(np.zeros((0,) * len(type.shape or ()), type.dtype))
    )


def has_element(x: Value) -> Variable:
    return x.is_present if isinstance(x, Maybe) else tools.tensor(x is not None)


def get_element(x: Value) -> Value:
    return as_variable(x) if isinstance(x, Maybe) else x
