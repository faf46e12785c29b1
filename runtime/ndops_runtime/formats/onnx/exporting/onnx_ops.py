"""An op of ONNX as a node of a graph, in a dtype that onnxruntime has a kernel for."""

from __future__ import annotations

import contextvars
import functools
import importlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper

from ....ir.structural_ops import BuiltIn, built_in_descriptor
from ....ir.variable import Variable
from ....ops.op import Op
from ....values import dtypes
from ....values.specs import TensorSpec
from ....values.types import Array, DType
from ...conversion import tools
from .. import tensors

OPSET = contextvars.ContextVar[int]("opset")
IS_IMPORTED = contextvars.ContextVar[bool]("is_imported", default=False)
"""Whether the node that is being exported came from an ONNX model."""
_MOST_OPTIONS = 64


class Target(NamedTuple):
    """What the generator makes of a target in the schema."""

    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    dtypes: tuple[str, ...]
    wraps: bool


class Standard(BuiltIn):
    """A node of one of ONNX's ops.

    Its attributes are ONNX's messages, and an absent input is None.
    """

    descriptor = built_in_descriptor("onnx", "op_type inputs attributes", many=True)


@functools.cache
def targets() -> dict[str, Target]:
    return {one.name: one for one in importlib.import_module("ndops._onnx_export").TARGETS}


def added(op_type: str, *given: object, count: int = 1, **options: object) -> Any:
    """The output of a new node, or a list of several. None leaves an input or attribute out.

    `count` is the number of outputs, where the op has optional ones or takes any number.
    """
    target, opset = targets()[op_type], OPSET.get()
    if not onnx.defs.has(op_type, opset):
        later = range(opset, onnx.defs.onnx_opset_version() + 1)
        first = next((number for number in later if onnx.defs.has(op_type, number)), later.stop)
        tools.refuse(f"it needs {op_type}, which takes opset={first} or later")
    schema = onnx.defs.get_schema(op_type, opset)
    names = [target.inputs[min(at, len(target.inputs) - 1)].strip("*?") for at in range(len(given))]
    typed = [value for name, value in zip(names, given, strict=True) if name[0].isupper()]
    dtype = next((value.dtype for value in typed if isinstance(value, Variable)), None)
    working = dtype if dtype is None else _working_dtype(target, dtype)
    inputs: list[Variable | None] = []
    for at, (name, value) in enumerate(zip(names, given, strict=True)):
        if name in schema.attributes:  # as it was in earlier opsets
            options[name] = tools.constant(value)
        elif value is None:
            inputs.append(None)
        elif name[0].isupper():
            inputs.append(tools.tensor(value, working))
        else:
            inputs.append(_steering(value, schema.inputs[min(at, len(schema.inputs) - 1)].types))
    while inputs and inputs[-1] is None:
        inputs.pop()
    attributes = [
        _attribute(schema, name, value) for name, value in options.items() if value is not None
    ]
    op = Standard(op_type, tuple(inputs), attributes)
    is_many = target.outputs[0].startswith("*")
    listed = [name for at, name in enumerate(target.outputs) if at < count or name[-1] != "?"]
    results = [target.outputs[0][1:]] * count if is_many else listed
    outputs = tools.program().add(op, _output_specs(schema, op, len(results))).outputs
    restored = [
        tools.tensor(output, dtype) if name[0].isupper() and working != dtype else output
        for name, output in zip(results, outputs, strict=True)
    ]
    return restored if is_many or len(restored) > 1 else restored[0]


def in_domain(
    op_type: str,
    /,
    *given: object,
    like: Op | Variable | Sequence[Variable] | DType,
    **options: Any,
) -> Any:
    """As `added`, but for an op named `domain::Name`, for which ONNX has no schema.

    The inputs and attributes are passed unchanged, and the outputs get the specs of `like`.
    A dtype stands for one output of any shape.
    """
    inputs = tuple(None if value is None else tools.tensor(value) for value in given)
    attributes = [
        _untyped_attribute(name, value) for name, value in options.items() if value is not None
    ]
    likes = tools.program().apply(like) if isinstance(like, Op) else like
    listed = [likes] if isinstance(likes, Variable | np.dtype) else likes
    specs = [one.spec if isinstance(one, Variable) else TensorSpec(None, one) for one in listed]
    outputs = tools.program().add(Standard(op_type, inputs, attributes), specs).outputs
    return list(outputs) if len(outputs) > 1 else outputs[0]


def _untyped_attribute(name: str, value: Any) -> AttributeProto:
    if isinstance(value, (list, tuple)) and not value:  # it has no member to tell its type
        return AttributeProto(name=name, type=AttributeProto.INTS)
    return helper.make_attribute(name, stored(value) if isinstance(value, np.ndarray) else value)


def _working_dtype(target: Target, dtype: DType) -> DType:
    """The first of the target's dtypes that holds every value of `dtype`."""
    name = dtypes.name_of(dtype)
    # onnxruntime widens float16 by itself, and only where the device lacks a kernel.
    if not target.dtypes or {"float16": "float32"}.get(name, name) in target.dtypes:
        return dtype
    for wider in map(dtypes.from_name, target.dtypes):
        is_exact = wider.kind != "U" and (wider.itemsize > dtype.itemsize or name == "bool")
        if is_exact and np.can_cast(dtype, wider):
            return wider
    if name == "uint64" and target.wraps:
        return dtypes.INT64
    tools.refuse(f"onnxruntime has no {target.name} for {name}")


def _steering(value: object, allowed: set[str]) -> Variable:
    """An input such as indices or a shape. Its integers take the width that ONNX asks for."""
    found = tools.vector(value) if isinstance(value, (list, tuple)) else tools.tensor(value)
    if found.dtype.kind not in "iu" or "tensor(int8)" in allowed:
        return found
    widths = [name for name in ("int64", "int32") if f"tensor({name})" in allowed]
    return tools.tensor(found, widths[0]) if widths else found


def _attribute(schema: onnx.defs.OpSchema, name: str, value: Any) -> AttributeProto:
    if name not in schema.attributes:
        tools.refuse(f"it needs the attribute {name} of {schema.name}, from a later opset")
    declaration: Any = schema.attributes[name]  # onnx's stubs lack its enum's value
    kind = declaration.type.value
    if isinstance(value, np.dtype):
        value = tensors.type_of_spec(TensorSpec(None, value)).tensor_type.elem_type
    readers: Mapping[int, Any] = {
        AttributeProto.INT: int,
        AttributeProto.FLOAT: float,
        AttributeProto.INTS: lambda items: list(map(int, items)),
        AttributeProto.FLOATS: lambda items: list(map(float, items)),
        AttributeProto.TENSOR: stored,
    }
    return helper.make_attribute(
        name, readers[kind](value) if kind in readers else value, attr_type=kind
    )


def stored(array: Array, name: str = "") -> onnx.TensorProto:
    return numpy_helper.from_array(array.astype(object) if array.dtype.kind == "U" else array, name)


def node_of(op: Standard, inputs: Sequence[str], outputs: Sequence[str]) -> onnx.NodeProto:
    domain, _, op_type = op["op_type"].rpartition("::")
    return onnx.NodeProto(
        op_type=op_type,
        domain=domain or None,
        input=inputs,
        output=outputs,
        attribute=op["attributes"],
    )


def _output_specs(schema: onnx.defs.OpSchema, op: Standard, count: int) -> list[TensorSpec]:
    """Infer the specs by ONNX's own rules, which also check the node."""
    names = ["" if value is None else f"input {at}" for at, value in enumerate(op["inputs"])]
    inputs = {name: value for name, value in zip(names, op["inputs"], strict=True) if name}
    arrays = {
        name: tools.known_array(value)
        for name, value in inputs.items()
        if value.dtype.kind == "i" and (value.spec.size or 0) <= _MOST_OPTIONS
    }
    node = node_of(op, names, [f"output {at}" for at in range(count)])
    try:
        types = onnx.shape_inference.infer_node_outputs(
            schema,
            node,
            {name: tensors.type_of_spec(value.spec) for name, value in inputs.items()},
            {name: stored(array) for name, array in arrays.items() if array is not None},
            opset_imports=[helper.make_opsetid("", OPSET.get())],
        )
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        tools.refuse(f"{schema.name} of opset {OPSET.get()} does not take it: {error}")
    return [tensors.spec_of_type(types[name]) for name in node.output]
