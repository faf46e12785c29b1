"""A mapping for a user's op that has an `onnxName` or a `tensorflowName`.

The op takes the node's inputs by position, and its attributes by name.
"""

from __future__ import annotations

from ...ops import registry
from ...signature.descriptor import REQUIRED, Parameter
from ..conversion import tools
from ..conversion.mapping import Attribute, Mapping
from ..conversion.users_ops import inputs_and_attributes


def mapping_for(title: str, op_type: str) -> Mapping | None:
    cls = registry.users_op_named(title, op_type)
    if cls is None:
        return None
    inputs, attributes = inputs_and_attributes(cls.descriptor)

    def convert(**arguments: object) -> object:
        for parameter in inputs:
            if arguments[parameter.name] is None:
                del arguments[parameter.name]
            elif parameter.kind not in ("tensor", "tensor_list", "raw"):
                arguments[parameter.name] = tools.option(arguments[parameter.name])
        return tools.built(cls(**arguments))

    return Mapping(
        (op_type,),
        convert,
        inputs=tuple(map(_input_name, inputs)),
        attributes=tuple(map(_attribute, attributes)),
        ignored=("_*", "T") if title == "TensorFlow" else (),
    )


def _input_name(parameter: Parameter) -> str:
    if parameter.is_tensors:
        return f"*{parameter.name}"
    return parameter.name if parameter.default is REQUIRED else f"{parameter.name}?"


def _attribute(parameter: Parameter) -> Attribute:
    kind = "str" if parameter.choices else {"dtype": "dtype", "text": "str"}.get(parameter.kind)
    if kind and (parameter.many or parameter.width):
        kind += "s"
    return Attribute(parameter.name, kind or "any", parameter.default)
