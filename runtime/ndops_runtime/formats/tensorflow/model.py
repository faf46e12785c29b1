"""Import a GraphDef, or a signature of a SavedModel."""

from __future__ import annotations

import difflib
import functools
import os
import warnings
from collections.abc import Collection, Sequence
from pathlib import Path

from google.protobuf.message import DecodeError

from ...errors import BAD_CALL, GraphError
from ...ir.list_gradient_ops import is_list
from ...ir.variable import stored_array
from ...values.specs import TensorSpec
from .. import memory_limit
from ..importing.importer import Importer
from ..model import Model
from . import files, messages, saved_models
from .graph_defs import Library, needed_body, port_of
from .messages import Damaged, Message
from .node_builder import VARIABLE_OPS, Builder, output_names

_MALFORMED = (Damaged, DecodeError, KeyError, IndexError, RecursionError, MemoryError)


@memory_limit.for_one_file()
def read(
    path: str | os.PathLike[str],
    trainable: bool | Sequence[str],
    signature: str | None,
    outputs: str | Sequence[str] | None,
) -> Model:
    if not isinstance(path, (str, os.PathLike)):
        raise TypeError(f"from_tensorflow takes a path, not {type(path).__name__}")
    importer = Importer("TensorFlow", messages.part_dtype_of, trainable)
    wanted = [outputs] if isinstance(outputs, str) else list(outputs or ())
    try:
        file = files.model_file(Path(path))
        message = files.read_message(file)
        if files.is_saved_model(message):
            meta, chosen = saved_models.choose_signature(message, signature)
            return _saved_model(importer, file.parent, meta, chosen, wanted)
        if signature is not None:
            raise ValueError("it is a GraphDef, which has no signatures")
        return _graph_def(importer, message, wanted)
    except _MALFORMED as error:
        is_known = isinstance(error, Damaged)
        cause = error if is_known else f"its parts do not fit together ({error!r:.200})"
        raise GraphError(f"{path} is damaged, or no TensorFlow model: {cause}") from error
    except BAD_CALL as error:
        raise GraphError(f"{path}: {error}") from error


def _library(importer: Importer, graph: Message) -> Library:
    return Library(graph, functools.partial(output_names, importer))


def _refuse_unknown(wanted: Sequence[str], offered: Collection[str]) -> None:
    for name in (name for name in wanted if name not in offered):
        nearest = ", ".join(map(repr, difflib.get_close_matches(name, offered, cutoff=0)))
        raise ValueError(f"it has no output {name!r}; the nearest are {nearest}")


def _graph_def(importer: Importer, graph: Message, wanted: Sequence[str]) -> Model:
    library = _library(importer, graph)
    ends = [port_of(name).node for name in wanted]
    _refuse_unknown(ends, library.nodes)
    body = needed_body(library.nodes, [], [], ends or _default_outputs(library))
    builder = Builder(importer, library, body)
    with importer.building():
        builder.fill_tables()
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
    model.program.results = ()  # a GraphDef declares none, and all its nodes were kept
    for name, value in named.items():  # name the constants that were folded or pruned
        if name not in model.program.names and (array := stored_array(value)) is not None:
            is_free = value.kind == "constant" and not model.program.is_named(value)
            if is_free:
                model.program.rename(value, name)
            else:
                model.program.leaf("constant", name, array)
    importer.mark_folded(named)
    return model


def _default_outputs(library: Library) -> list[str]:
    """The nodes to import if the user names no outputs.

    That is all of them, except those that format messages and the unused placeholders that freezing
    a loop leaves behind.
    """
    return [
        name
        for name, node in library.nodes.items()
        if node.op != "StringFormat" and "unused_control_flow_input" not in name
    ]


def _saved_model(
    importer: Importer, folder: Path, meta: Message, signature: Message, wanted: Sequence[str]
) -> Model:
    library = _library(importer, meta.graph_def)
    _refuse_unknown(wanted, list(signature.outputs))
    inputs = saved_models.ports_of(signature.inputs)
    described = {key: signature.outputs[key] for key in wanted or signature.outputs}
    outputs = saved_models.ports_of(described)
    body = needed_body(library.nodes, list(inputs.values()), list(outputs.values()))
    builder = Builder(importer, library, body)
    variables = {node.name for node in body.nodes if node.op in VARIABLE_OPS}
    builder.stored = saved_models.stored_values(folder, meta, library, variables)
    with importer.building():
        builder.fill_tables()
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
        stacklevel=7,
    )
    return f"{key}:output"
