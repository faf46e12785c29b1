"""From a graph to a whole ONNX model."""

from __future__ import annotations

import collections
import importlib.metadata
import os
from collections.abc import Mapping, Sequence

import numpy as np

from ....errors import GraphError
from ....ir.list_gradient_ops import is_list
from ....ir.local_file_names import LocalText
from ....ir.nodes import Node
from ....ir.program import Program
from ....ir.variable import Variable
from ....transforms.subgraphs import extract_subgraph
from ....values import convert
from ....values.specs import with_shape

try:
    import onnx
except ModuleNotFoundError as error:
    error.add_note("To write ONNX models: pip install 'ndops[onnx]'")
    raise

from ... import file_names
from ...conversion.constants import Constants
from ...conversion.context import Conversion
from ...flat_steps import values_of
from .. import metadata, tensors
from ..opsets import NEWEST
from ..subgraphs import names_used
from . import int8_workaround, onnx_ops, weights
from .writer import Writer

USUAL_OPSET = 21
_OLDEST_OPSET = 14


def export(
    source: Program,
    outputs: Sequence[Variable],
    path: str | os.PathLike[str] | None,
    opset: int | None,
    is_whole: bool,
) -> onnx.ModelProto:
    opset = USUAL_OPSET if opset is None else convert.integer(opset)
    newest = min(NEWEST, onnx.defs.onnx_opset_version())
    if not _OLDEST_OPSET <= opset <= newest:
        raise GraphError(f"opset must be from {_OLDEST_OPSET} to {newest}, not {opset}")
    target = None if path is None else file_names.target_for(path, file_names.ONNX)
    program, results = _for_serving(source, outputs, source.idle_inputs if is_whole else ())
    opsets = [onnx.helper.make_opsetid("", opset)]
    model = onnx.ModelProto(
        ir_version=onnx.helper.find_min_ir_version_for(opsets),
        opset_import=opsets,
        producer_name="ndops",
        producer_version=importlib.metadata.version("ndops"),
    )
    constants = Constants()
    constants.on_weights.update(value for value in program.named() if value.kind != "output")
    writer = Writer(program, constants)
    chosen = onnx_ops.OPSET.set(opset)
    try:
        with Conversion(program, constants).running(), program.hiding(), np.errstate(all="ignore"):
            _fill(model.graph, program, results, writer, opset)
    finally:
        onnx_ops.OPSET.reset(chosen)
    used = {name for node in model.graph.node for name in names_used(node)}
    used.update(output.name for output in model.graph.output)
    if refused := writer.refusals(used):
        message = f"these nodes cannot be exported to ONNX:{_listed(refused)}"
        files = (node.origin.file for node in refused if node.origin)
        raise GraphError(LocalText(message, files))
    if opset >= 21:
        signed = {name for name, array in writer.weights.items() if array.dtype == np.int8}
        int8_workaround.shield(model.graph, signed, writer.fresh_name)
    model.opset_import.extend(
        onnx.helper.make_opsetid(domain, 1) for domain in sorted(writer.domains - {""})
    )
    metadata.restore(source.onnx_metadata, model)
    weights.store(
        model, {name: writer.weights[name] for name in writer.weights if name in used}, target
    )
    return model


def _for_serving(
    source: Program, outputs: Sequence[Variable], idle_inputs: Sequence[Variable]
) -> tuple[Program, list[Variable]]:
    """A copy of the idle inputs and what the outputs need outside training, and its outputs."""
    if not outputs:
        raise GraphError("there is nothing to export: name at least one output")
    with source.lock:
        if source.block is not source.top:
            raise GraphError("a graph cannot be exported while a branch or a loop is being built")
        for output in (output for output in outputs if output.block is not source.top):
            raise GraphError(f"{output!r} lies inside a branch or loop, so it cannot be an output")
        for output in (output for output in outputs if not source.is_named(output)):
            raise GraphError(f"{output!r} has no name in the graph; give it one with rename")
        program = extract_subgraph(source, [*outputs, *idle_inputs], training=False)
    return program, [program.names[output.name] for output in dict.fromkeys(outputs)]


def _fill(
    graph: onnx.GraphProto,
    program: Program,
    results: Sequence[Variable],
    writer: Writer,
    opset: int,
) -> None:
    def is_optional(value: Variable) -> bool:
        """ONNX's checker wants the rank of a plain input or output, but not of an optional one."""
        is_rankless = value.shape is None and not is_list(value)
        if is_rankless and opset < 15:
            raise GraphError(f"the rank of {value.name!r} is not known, which takes opset 15")
        return is_rankless

    graph.name = "ndops"
    inputs = [value for value in values_of(program) if value.kind == "placeholder"]
    for value in inputs:
        graph.input.append(_declared(value.name, value, is_optional(value)))
        writer.take_input(value, is_optional(value))
    wrapped = {value for value in results if is_optional(value)}
    outputs = {
        value.name if value in inputs else writer.give_output(value, value in wrapped): value
        for value in results
    }
    graph.output.extend(_declared(name, value, value in wrapped) for name, value in outputs.items())
    made = {name: value for name, value in outputs.items() if value not in inputs}
    graph.node.extend(writer.finished(made, {name for name in made if made[name] in wrapped}))


def _declared(name: str, value: Variable, is_optional: bool) -> onnx.ValueInfoProto:
    kind = tensors.type_of_spec(with_shape(value.spec, None) if is_list(value) else value.spec)
    size_names = value.program.size_names.get(value, ())
    for size, size_name in zip(kind.tensor_type.shape.dim, size_names, strict=False):
        if size_name and not size.HasField("dim_value"):
            size.dim_param = size_name
    return onnx.helper.make_value_info(
        name, onnx.helper.make_optional_type_proto(kind) if is_optional else kind
    )


def _listed(causes: Mapping[Node, str]) -> str:
    """A line for each cause, with its nodes."""
    by_cause = collections.defaultdict(list)
    for node, cause in causes.items():
        line = f" at {node.origin.file}:{node.origin.line}" if node.origin else ""
        by_cause[cause].append(f"{node.name!r} ({node.op.function_name}{line})")
    return "".join(f"\n  {', '.join(nodes)}: {cause}" for cause, nodes in by_cause.items())
