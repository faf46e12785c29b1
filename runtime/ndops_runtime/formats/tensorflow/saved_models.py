"""A SavedModel's signatures, and the stored values of its variables."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from google.protobuf.message import DecodeError

from ...values.types import Array
from . import messages
from .checkpoints import Bundle
from .graph_defs import Body, Library, Port, behind_identities, needed_body, port_of
from .messages import Damaged, Message

_DEFAULT = "serving_default"
_OBJECTS_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"


class Stored(NamedTuple):
    array: Array
    is_trainable: bool


class _Key(NamedTuple):
    """What a restore op reads: a tensor of the bundle, or a slice of one."""

    name: str
    is_slice: bool


def choose_signature(model: Message, name: str | None) -> tuple[Message, Message]:
    """The signature of that name or else the default one, and the graph that has it."""
    offered = {}
    # Of several graphs with one signature, that for plain serving is taken.
    for meta in sorted(model.meta_graphs, key=lambda meta: meta.meta_info_def.tags == ["serve"]):
        for key, signature in meta.signature_def.items():
            if not key.startswith("__saved_model_"):
                offered[key] = meta, signature
    if not offered:
        raise ValueError("it has no signature; pass signatures= to tf.saved_model.save")
    if name is None and (_DEFAULT in offered or len(offered) == 1):
        return offered.get(_DEFAULT) or offered.popitem()[1]
    if name not in offered:
        problem = "several signatures" if name is None else f"no signature {name!r}"
        choices = " or ".join(map(repr, sorted(offered)))
        raise ValueError(f"it has {problem}; pass signature={choices}")
    return offered[name]


def ports_of(described: Mapping[str, Message]) -> dict[str, Port]:
    """A signature's inputs or outputs."""
    for key in (key for key, tensor in described.items() if not tensor.name):
        raise ValueError(f"its signature's {key!r} is sparse or ragged, which is not supported")
    return {key: port_of(described[key].name) for key in sorted(described)}


def stored_values(
    folder: Path, meta: Message, library: Library, variables: Collection[str]
) -> dict[str, Stored]:
    """The checkpoint's values for those variables that the model restores."""
    if not variables or not meta.saver_def.restore_op_name:
        return {}
    restoring = needed_body(library.nodes, [], [], [port_of(meta.saver_def.restore_op_name).node])
    library.called_from(restoring)  # which refuses calls without end
    restored = dict(_restored_variables(library, restoring, []))
    copied = {original: restored[copy] for copy, original in _copies(library) if copy in restored}
    keys = {str(node): key for node, key in (copied | restored).items() if node in variables}
    if any(key.is_slice for key in keys.values()):
        raise ValueError(
            "a variable is stored in slices, which ndops does not join; save it with no partitioner"
        )
    names = [key.name for key in keys.values()]
    try:
        bundle = Bundle(folder / "variables" / "variables", [_OBJECTS_KEY, *names])
        arrays = {name: bundle.array(name) for name in set(names)}
        fixed = _fixed_keys(meta, bundle)
    except (Damaged, DecodeError) as error:
        raise ValueError(f"its variables are damaged: {error}") from None
    collected = _collected_as_trainable(meta)
    return {
        node: Stored(arrays[key.name], node in collected if collected else key.name not in fixed)
        for node, key in keys.items()
    }


def _restored_variables(
    library: Library, body: Body, arguments: Sequence[object]
) -> Iterator[tuple[object, _Key]]:
    """Follow the restore op: each variable that it assigns, with the key of the value.

    The bundle's keys are paths among Python objects, so nothing else relates them to nodes.
    """
    given = dict(zip(body.parameters, arguments, strict=False))
    nodes = {node.name: node for node in body.nodes}

    def origin(port: Port) -> object:
        """A key of the bundle, or else the name of a node."""
        port = behind_identities(port, nodes)
        if port in given:
            return given[port]
        node = nodes[port.node]
        if node.op == "RestoreV2":
            names, slices = (
                nodes[port.node].attributes["value"].tensor for port in node.inputs[1:]
            )
            is_slice = any(slices.string_val[port.at : port.at + 1] or slices.string_val[-1:])
            name = names.string_val[min(port.at, len(names.string_val) - 1)]
            return _Key(messages.text_of(name), is_slice)
        return node.name

    for node in body.nodes:
        if node.op in ("Assign", "AssignVariableOp"):
            variable, value = map(origin, node.inputs)
            if isinstance(value, _Key):
                yield variable, value
        for callee in library.callees(node):
            yield from _restored_variables(
                library, library.function(callee), list(map(origin, node.inputs))
            )


def _copies(library: Library) -> Iterator[tuple[object, object]]:
    """Each variable that begins as a copy of another, with that other.

    Of a Keras 3 model, `tf.saved_model.save` restores such copies, but computes with the originals.
    """
    for node in library.nodes.values():
        if node.op == "AssignVariableOp":
            source = library.nodes[node.inputs[1].node]
            if source.op == "ReadVariableOp":
                yield node.inputs[0].node, source.inputs[0].node


def _fixed_keys(meta: Message, bundle: Bundle) -> set[str]:
    """The checkpoint's keys of the variables that TensorFlow 2 marks as not trainable."""
    if _OBJECTS_KEY not in bundle:
        return set()
    objects = messages.parse("BundleObjects", b"".join(bundle.strings(_OBJECTS_KEY)))
    return {
        tensor.checkpoint_key
        for described, stored in zip(meta.object_graph_def.nodes, objects.nodes, strict=False)
        if described.HasField("variable") and not described.variable.trainable
        for tensor in stored.attributes
    }


def _collected_as_trainable(meta: Message) -> set[str]:
    """The nodes of the variables that TensorFlow 1 marks as trainable."""
    if "trainable_variables" not in meta.collection_def:
        return set()
    members = meta.collection_def["trainable_variables"].bytes_list.value
    return {
        port_of(messages.parse("CollectedVariable", member).variable_name).node
        for member in members
    }
