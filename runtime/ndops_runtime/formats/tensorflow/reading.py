"""Import a GraphDef, or a signature of a SavedModel."""

from __future__ import annotations

import functools
import os
import warnings
from collections.abc import Collection
from pathlib import Path

from google.protobuf.message import DecodeError

from ...core.list_ops import is_list
from ...core.variable import held_by
from ...errors import BAD_CALL, GraphError
from ...values.specs import TensorSpec
from ..importing.importer import Format, Importer
from ..model import Model
from . import files, messages, saved_models
from .building import VARIABLE_OPS, Builder, output_names
from .graphs import Library, pruned
from .messages import Damaged, Message

_FORMAT = Format("TensorFlow", messages.dtype_of)
_MALFORMED = (Damaged, DecodeError, KeyError, IndexError, RecursionError, MemoryError)


def read(path: str | os.PathLike[str], trainable: bool, signature: str | None) -> Model:
    importer = Importer(_FORMAT, trainable)
    given = Path(path)
    try:
        file = files.model_file(given)
        message = files.read_message(file)
        if files.is_saved_model(message):
            return _saved_model(importer, file.parent, *saved_models.chosen(message, signature))
        if signature is not None:
            raise ValueError("it is a GraphDef, which has no signatures")
        return _graph_def(importer, message)
    except _MALFORMED as error:
        is_known = isinstance(error, Damaged)
        cause = error if is_known else f"its parts do not fit together ({error!r:.200})"
        raise GraphError(f"{path} is damaged, or no TensorFlow model: {cause}") from error
    except BAD_CALL as error:
        raise GraphError(f"{path}: {error}") from error


def _library(importer: Importer, graph: Message) -> Library:
    return Library(graph, functools.partial(output_names, importer))


def _graph_def(importer: Importer, graph: Message) -> Model:
    library = _library(importer, graph)
    # Freezing a loop leaves these placeholders behind. They are pruned unless a node reads them.
    wanted = [name for name in library.nodes if not name.startswith("unused_control_flow_input")]
    body = pruned(library.nodes, [], [], wanted)
    builder = Builder(importer, library, body)
    with importer.building():
        tensors = builder.whole_graph()
    read = {port for node in body.nodes for port in node.inputs}
    named = {str(port): value for port, value in tensors.items() if not is_list(value)}
    outputs = {
        str(port)
        for port, value in tensors.items()
        if str(port) in named
        if value.node is not None or (port not in read and library.nodes[port.node].inputs)
    }
    builder.variables.refuse_state(named[name] for name in outputs)
    model = importer.finish({**named, **builder.inner_names, **named}.items(), outputs)
    for name, value in named.items():  # those that the import has computed or used up
        if name not in model.program.names and (array := held_by(value)) is not None:
            is_free = value.kind == "constant" and not model.program.is_named(value)
            if is_free:
                model.program.rename(value, name)
            else:
                model.program.leaf("constant", name, array)
    return model


def _saved_model(importer: Importer, folder: Path, meta: Message, signature: Message) -> Model:
    library = _library(importer, meta.graph_def)
    inputs, outputs = map(saved_models.ports_of, (signature.inputs, signature.outputs))
    body = pruned(library.nodes, list(inputs.values()), list(outputs.values()))
    builder = Builder(importer, library, body)
    variables = {node.name for node in body.nodes if node.op in VARIABLE_OPS}
    builder.stored = saved_models.stored_values(folder, meta, library, variables)
    with importer.building():
        fed = {key: importer.placeholder(key, _spec_of(signature.inputs[key])) for key in inputs}
        results = builder.results(body, list(fed.values()))
        results = list(map(builder.variables.read, results[: len(outputs)]))
    builder.variables.refuse_state(results)
    given = {_output_name(key, fed): result for key, result in zip(outputs, results, strict=True)}
    return importer.finish((builder.inner_names | fed | given).items(), given)


def _spec_of(described: Message) -> TensorSpec:
    shape = (
        messages.shape_of(described.tensor_shape) if described.HasField("tensor_shape") else None
    )
    return TensorSpec(shape, messages.dtype_of(described.dtype))


def _output_name(key: str, inputs: Collection[str]) -> str:
    if key not in inputs:
        return key
    warnings.warn(
        f"the signature has an input and an output {key!r}; the output is named '{key}:output'",
        stacklevel=6,
    )
    return f"{key}:output"
