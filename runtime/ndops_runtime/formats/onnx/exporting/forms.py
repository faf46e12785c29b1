"""Build the form of one node: the nodes that replace it in the exported model.

It comes from the op's first mapping that applies, or else from its definition. A form may hold
other ops of the catalogue, which then get their forms in turn.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools

import numpy as np

from ....formulas.expansion import converted_arguments, expand_definition
from ....ir import list_gradient_ops
from ....ir.nodes import Node
from ....ir.structural_ops import BuiltIn
from ....ir.variable import Variable, map_leaves
from ....ops import op as ops
from ....ops.catalogue import catalogue
from ....ops.linking import patches
from ....ops.linking.linked_op import has_own_kernel
from ....ops.op import Arguments, Op
from ....signature import binding
from ....signature.descriptor import Parameter
from ....values import dtypes
from ....values.specs import TensorSpec, fits
from ....values.types import TensorList
from ...conversion import tools
from ...conversion.context import CURRENT
from ...conversion.empty_axes import with_spare_axis
from ...conversion.foreign_nodes import arguments_for
from ...conversion.mapping import Mapping, flatten_results, mappings_in
from ...conversion.node_records import Original
from .. import tensors
from . import onnx_ops, users_ops
from .functions import built_ins, sequences


@functools.cache
def mappings() -> dict[str, list[Mapping]]:
    return mappings_in("ndops._onnx_export")


def built(node: Node) -> list[Variable]:
    """Add the form's nodes, and give a value for each output. Raises ValueError with the cause."""
    op, call = node.op, node.call
    is_patched = op is not call and has_own_kernel(op.descriptor)
    is_overridden = type(op).compute is not ops.generated_class(op).compute
    if is_overridden or (is_patched and op.descriptor.definition is None):
        tools.refuse(f"{type(op).__name__}.compute is Python, which ONNX cannot hold")
    if is_patched:
        results: object = expand_definition(op, patches.as_received(op), tools.program())
    else:
        results = built_ins.form_of(call) if isinstance(call, BuiltIn) else _form_of(call)
    pairs = zip(flatten_results(results), node.outputs, strict=True)
    return [_fitted(result, output.spec) for result, output in pairs]


def as_imported(original: Original) -> dict[Variable, Variable]:
    """Add the ONNX node, and give a value for each output, or for none if no mapping takes it."""
    node, given, outputs = original
    inputs = [tools.tensor(*one) if isinstance(one, list) else one for one in given]
    listed = mappings().get(f"onnx::{node.op_type}", ())
    for mapping in (one for one in listed if one.holds_for(node.version)):
        conversion = dataclasses.replace(CURRENT.get(), output_count=node.output_count or 0)
        with contextlib.suppress(ValueError), conversion.running():
            arguments = arguments_for(mapping, node, inputs, tensors.dtype_of)
            found = list(flatten_results(mapping.converted(**arguments)))
            results = {output: _fitted(found[at], output.spec) for output, at in outputs.items()}
            # For some ops ONNX infers a wrong size, and its checker would then refuse the model.
            if all(fits(result.shape, output.shape) for output, result in results.items()):
                return results
    return {}


def _fitted(result: object, spec: TensorSpec) -> Variable:
    is_list = isinstance(result, Variable) and list_gradient_ops.is_list(result)
    return tools.tensor(result, None if is_list or spec.dtype.kind == "U" else spec.dtype)


def _form_of(op: Op) -> object:
    arguments = _arguments_of(op)
    if outputs := with_spare_axis(ops.from_checked_arguments(ops.generated_class(op), arguments)):
        return outputs
    cause = f"ONNX has no form of {op.function_name}"
    for mapping in mappings().get(op.op_name, ()) if ops.is_from_catalogue(op) else ():
        if mapping.holds_for(onnx_ops.OPSET.get()):
            try:
                return mapping.converted(**_taken_by(mapping, op, arguments))
            except tools.Unmet as unmet:
                cause = f"{op.function_name}: {unmet}"
    if op.descriptor.definition is not None:
        return expand_definition(op, arguments, tools.program())
    if op_type := users_ops.foreign_name(op):
        return users_ops.as_node(op, op_type, arguments)
    remedy = "give it a definition in its schema, or an onnxName with a domain"
    tools.refuse(cause if ops.is_from_catalogue(op) else f"{cause}; {remedy}")


def _arguments_of(op: Op) -> Arguments:
    """The arguments as the kernel would get them, with each known option as a plain value."""
    arguments = converted_arguments(op)
    for parameter in op.descriptor.parameters:
        name, value = parameter.name, arguments[parameter.name]
        if parameter.kind == "tensor":
            arguments[name] = map_leaves(value, functools.partial(_computable, parameter))
        elif parameter.kind == "tensor_list":
            arguments[name] = map_leaves(op.arguments[name], sequences.from_constant, TensorList)
        elif isinstance(value, Variable) and (array := tools.known_array(value)) is not None:
            arguments[name] = binding.option_from_tensor(parameter, array)
        elif isinstance(value, Variable) and parameter.width:
            arguments[name] = catalogue.base.broadcast_to(value.reshape(-1), (parameter.width,))
    return arguments


def _computable(parameter: Parameter, x: Variable) -> Variable:
    """Booleans count as 0 and 1, and bfloat16 is rounded once, after the whole form."""
    if x.dtype == bool and parameter.dtypes in ("numbers_or_booleans", "summands"):
        return tools.tensor(x, dtypes.INT32)
    is_widened = x.dtype.name == "bfloat16" and parameter.dtypes != "any"
    return tools.tensor(x, dtypes.FLOAT32) if is_widened else x


def _taken_by(mapping: Mapping, op: Op, arguments: Arguments) -> Arguments:
    """The mapping's arguments. Raises Unmet if it would overlook an argument that is set."""
    kinds = {attribute.name: attribute.kind for attribute in mapping.attributes}
    names = mapping.parameter_names
    for parameter in op.descriptor.parameters:
        name, value = parameter.name, arguments[parameter.name]
        if kinds.get(name) == "any":
            tools.require(not isinstance(value, Variable), f"{name} is known before a run")
        elif name not in names and name not in mapping.ignored:
            tools.require(_is_default(parameter, value), f"{name} is {parameter.default!r}")
    scope = arguments | {"op": ops.from_checked_arguments(ops.generated_class(op), arguments)}
    return {name: scope[name] for name in names}


def _is_default(parameter: Parameter, value: object) -> bool:
    if parameter.default is None or parameter.kind in ("tensor", "tensor_list"):
        return value is None or (isinstance(value, (list, tuple)) and not value)
    return not isinstance(value, Variable) and np.array_equal(
        parameter.plain(parameter.default), parameter.plain(value)
    )
