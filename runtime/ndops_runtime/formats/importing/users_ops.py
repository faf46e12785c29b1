"""A user's op that records a foreign name takes inputs by position and attributes by name."""

from __future__ import annotations

from ...ops import registry
from ...ops.op import Op
from ...signature.descriptor import REQUIRED, Descriptor, Parameter
from ..conversion import tools
from ..conversion.mapping import Attribute, Mapping


def mapping_for(title: str, op_type: str) -> Mapping | None:
    cls = registry.users_op_named(title, op_type)
    if cls is None:
        return None
    inputs, attributes = inputs_and_attributes(cls.descriptor)

    def convert(**arguments: object) -> object:
        return tools.built(_made(cls, inputs, arguments))

    return Mapping(
        (op_type,),
        convert,
        inputs=tuple(map(_marked, inputs)),
        attributes=tuple(map(_attribute, attributes)),
        ignored=("_*", "T") if title == "TensorFlow" else (),
    )


def inputs_and_attributes(descriptor: Descriptor) -> tuple[list[Parameter], list[Parameter]]:
    parameters = [one for one in descriptor.parameters if one.name != "more_inputs"]
    inputs = sorted(filter(_is_input, parameters), key=lambda one: one.input_index or 0)
    return inputs, [one for one in parameters if not _is_input(one)]


def _is_input(parameter: Parameter) -> bool:
    return parameter.input_index is not None and parameter.argument_slot is None


def _marked(parameter: Parameter) -> str:
    if parameter.is_tensors:
        return f"*{parameter.name}"
    return parameter.name if parameter.default is REQUIRED else f"{parameter.name}?"


def _attribute(parameter: Parameter) -> Attribute:
    kind = "str" if parameter.choices else {"dtype": "dtype", "text": "str"}.get(parameter.kind)
    if kind and (parameter.many or parameter.width):
        kind += "s"
    return Attribute(parameter.name, kind or "any", parameter.default)


def _made(cls: type[Op], inputs: list[Parameter], arguments: dict[str, object]) -> Op:
    for parameter in inputs:
        if arguments[parameter.name] is None:
            del arguments[parameter.name]
        elif parameter.kind not in ("tensor", "tensor_list", "raw"):
            arguments[parameter.name] = tools.option(arguments[parameter.name])
    return cls(**arguments)
