"""A user's op as a node of the domain in its `onnxName`, in the form that the import reads."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....ir.variable import Variable
from ....ops import op as ops
from ....ops.op import Arguments, Op
from ....values.specs import TensorSpec
from ...conversion import tools
from ...conversion.users_ops import inputs_and_attributes
from .. import tensors
from . import onnx_ops


def foreign_name(op: Op) -> str | None:
    named = (name for name in op.descriptor.onnx_names if "::" in name)
    return None if ops.is_from_catalogue(op) else next(named, None)


def as_node(op: Op, op_type: str, arguments: Arguments) -> Any:
    inputs, attributes = inputs_and_attributes(op.descriptor)
    given: list[object] = []
    for parameter in inputs:
        value = arguments[parameter.name]
        given += value if parameter.is_tensors else [value]
    options = {one.name: _attribute(one.name, arguments[one.name]) for one in attributes}
    like = ops.from_checked_arguments(ops.generated_class(op), arguments)
    return onnx_ops.in_domain(op_type, *given, like=like, **options)


def _attribute(name: str, value: object) -> object:
    if isinstance(value, Variable):
        tools.refuse(f"{name} is an attribute in ONNX, so it must be known before a run")
    if isinstance(value, (list, tuple)):
        return [_attribute(name, member) for member in value]
    if isinstance(value, np.dtype):
        return tensors.type_of_spec(TensorSpec(None, value)).tensor_type.elem_type
    return value.item() if isinstance(value, np.generic) else value
