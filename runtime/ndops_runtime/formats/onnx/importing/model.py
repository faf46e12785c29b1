"""Import an ONNX model. The mappings in schema/onnx say what each op becomes."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ....errors import BAD_CALL, GraphError, OpError
from ....ir.program import Program
from ... import memory_limit
from ...importing.importer import Importer
from ...model import Model
from .. import metadata, tensors
from ..messages import proto
from ..subgraphs import names_used
from . import files
from .containers import as_variable
from .scopes import Scope, versions_of
from .torch_parameters import restored_nodes


def read(
    source: str | os.PathLike[str] | proto.ModelProto, trainable: bool | Sequence[str]
) -> Model:
    if isinstance(source, proto.ModelProto):
        model, path, subject = source, None, "the ONNX model"
    elif isinstance(source, (str, os.PathLike)):
        model, path, subject = files.model_in(Path(source)), Path(source), str(source)
    else:
        raise TypeError(f"from_onnx takes a path or a ModelProto, not {type(source).__name__}")
    importer = Importer("ONNX", tensors.dtype_of, trainable)
    try:
        with memory_limit.for_one_file():
            return _build_model(model, path, importer)
    except OpError as error:
        raise GraphError(f"{subject}: {error}") from error
    except MemoryError:
        raise GraphError(f"{subject} needs more memory than there is") from None
    except (*BAD_CALL, RecursionError) as error:
        raise GraphError(f"{subject} is damaged, or cannot be imported: {error}") from error


def _build_model(model: proto.ModelProto, path: Path | None, importer: Importer) -> Model:
    graph = model.graph
    if not graph.output or not model.opset_import:
        raise ValueError("it lacks its outputs or its opsets, so it is cut off or no ONNX model")
    functions = {(one.domain, one.name, one.overload): one for one in model.functions}
    scope = Scope(importer, path, functions, versions_of(model.opset_import))
    scope.refuse_unsupported(graph.node)
    with importer.building():
        nodes = scope.add_weights(graph)
        if importer.hints.is_training and model.producer_name == "pytorch":
            nodes = restored_nodes(graph, nodes, importer, scope.values)
        for declared in graph.input:
            # An input that has an initializer too is a weight, as older exporters list them.
            if declared.name not in scope.values:
                try:
                    spec = tensors.spec_of_type(declared.type)
                except ValueError as error:
                    raise GraphError(f"input {declared.name!r}: {error}") from None
                scope.values[declared.name] = importer.placeholder(declared.name, spec)
        scope.add_nodes(nodes)
        outputs = {one.name: as_variable(scope.value(one.name)) for one in graph.output}
    # A node's spare output stays hidden, or it would count as one of the graph's.
    used = {name for node in graph.node for name in names_used(node)}
    spare = {name for node in graph.node for name in node.output} - used
    named = {name: value for name, value in scope.values.items() if name not in spare}
    imported = importer.finish((named | outputs).items(), outputs)
    for declared in (*graph.input, *graph.output):
        _name_sizes(imported.program, declared)
    inputs = imported.program.of_kind("placeholder")
    imported.program.idle_inputs = tuple(one for one in inputs if not one.uses)
    imported.program.onnx_metadata = metadata.metadata_of(model)
    return imported


def _name_sizes(program: Program, declared: proto.ValueInfoProto) -> None:
    variable, sizes = program.names.get(declared.name), declared.type.tensor_type.shape.dim
    if variable is not None and variable.shape is not None and len(variable.shape) == len(sizes):
        pairs = zip(sizes, variable.shape, strict=True)
        names = tuple(size.dim_param or None if known is None else None for size, known in pairs)
        if any(names):
            program.size_names[variable] = names
