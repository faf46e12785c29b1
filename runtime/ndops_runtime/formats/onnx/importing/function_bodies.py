"""ONNX defines some ops as functions of others. The import uses those where it has no mapping."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import onnx

from ....values.specs import TensorSpec
from .. import tensors
from .containers import float_dtype


def has_body(op_type: str, version: int, domain: str) -> bool:
    if not onnx.defs.has(op_type, version, domain):
        return False
    schema: Any = onnx.defs.get_schema(op_type, version, domain)  # its stubs lack the bodies
    return bool(schema.has_function or schema.has_context_dependent_function)


def body_of(
    node: onnx.NodeProto,
    version: int,
    domain: str,
    attributes: Mapping[str, onnx.AttributeProto],
    specs: Sequence[TensorSpec | None],
) -> onnx.FunctionProto:
    schema: Any = onnx.defs.get_schema(node.op_type, version, domain)
    for name in sorted(attributes.keys() - schema.attributes.keys()):
        raise ValueError(f"its attribute {name} is not supported")
    if schema.has_context_dependent_function:
        resolved = onnx.NodeProto(op_type=node.op_type, input=node.input, output=node.output)
        for name, attribute in attributes.items():
            resolved.attribute.append(attribute)
            resolved.attribute[-1].name = name
        types = [onnx.TypeProto() if spec is None else tensors.type_of_spec(spec) for spec in specs]
        try:
            body = schema.get_context_dependent_function_with_opset_version(
                schema.context_dependent_function_opset_versions[-1],
                resolved.SerializeToString(),
                [kind.SerializeToString() for kind in types],
            )
        except (RuntimeError, onnx.shape_inference.InferenceError) as error:
            raise ValueError(error) from None
    else:
        body = schema.get_function_with_opset_version(schema.function_opset_versions[-1])
    function = onnx.FunctionProto.FromString(body)
    if not function.node:
        raise ValueError("ONNX defines nothing for its attributes and inputs")
    for declared in schema.attributes.values():
        if declared.default_value.type:
            function.attribute_proto.append(declared.default_value)
    return function


def cast_as_declared(
    op_type: str, version: int, domain: str, inputs: Sequence[Any], outputs: Sequence[Any]
) -> list[Any]:
    """The outputs, with each float in the dtype of the input whose type variable it shares."""
    found = list(outputs)
    if not onnx.defs.has(op_type, version, domain):
        return found
    schema = onnx.defs.get_schema(op_type, version, domain)
    dtypes = {
        formal.type_str: dtype
        for formal, value in zip(schema.inputs, inputs, strict=False)
        if formal.is_homogeneous and (dtype := float_dtype(value)) is not None
    }
    for at, (formal, value) in enumerate(zip(schema.outputs, outputs, strict=False)):
        if formal.type_str in dtypes and float_dtype(value) is not None:
            found[at] = value.astype(dtypes[formal.type_str])
    return found


def is_unchanged(op_type: str, since: int, version: int) -> bool:
    """Whether the installed onnx knows that the op means in `version` what it meant in `since`."""
    is_known = version <= onnx.defs.onnx_opset_version() and onnx.defs.has(op_type, version)
    return is_known and onnx.defs.get_schema(op_type, version).since_version <= since
