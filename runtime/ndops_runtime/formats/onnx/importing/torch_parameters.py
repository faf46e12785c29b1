"""Get a torch model's parameters back from what its exporters leave of them.

Both exporters store equal tensors once, such as the gains of all fresh layer norms. Training
would tie those for good. The default exporter also stores a small parameter transposed, under a
new name, drops a bias of zeros, and computes small tensors from constants.
Its metadata tell which is which.
"""

from __future__ import annotations

import collections
import re
from collections.abc import Mapping, MutableMapping
from typing import NamedTuple

import numpy as np

from ....ir.variable import Variable, stored_array
from ....values.types import Array
from ...importing.importer import Importer
from ..messages import proto
from .containers import Value

_SIGNATURE = "pkg.torch.export.ExportedProgram.graph_signature"
_CALL = "pkg.torch.onnx.fx_node"
_FOLDED_FROM = "pkg.onnxscript.optimizer.folded_from"


class _Use(NamedTuple):
    node: proto.NodeProto
    parameters: list[str]
    """Those that the node's call in torch was given."""


def _metadata_entry(
    message: proto.NodeProto | proto.ValueInfoProto | proto.GraphProto, key: str
) -> str:
    return next((entry.value for entry in message.metadata_props if entry.key == key), "")


def _array_of(leaf: Variable) -> Array:
    return np.asarray(stored_array(leaf))


def _is_uniform(array: Array) -> bool:
    return bool(array.size and array.min() == array.max())


def restored_nodes(
    graph: proto.GraphProto,
    nodes: list[proto.NodeProto],
    importer: Importer,
    values: MutableMapping[str, Value],
) -> list[proto.NodeProto]:
    """Rewrite the nodes so that each parameter has its own tensor. New tensors go into `values`."""
    names = [one.name for one in graph.initializer]
    leaves = {
        name: leaf
        for name in names
        if isinstance(leaf := values[name], Variable) and leaf in importer.hints.stored
    }
    if leaves:  # then all parameters are initializers, so no Constant node is a parameter
        importer.hints.stored |= dict.fromkeys(
            importer.hints.stored.keys() - leaves.values(), False
        )
    if ": PARAMETER target=" in _metadata_entry(graph, _SIGNATURE):
        nodes = _by_metadata(graph, nodes, importer, leaves)
    elif not _metadata_entry(graph, _SIGNATURE):
        nodes = _without_identities(nodes, importer, leaves)
    values.update(leaves)
    return nodes


def _by_metadata(
    graph: proto.GraphProto,
    originals: list[proto.NodeProto],
    importer: Importer,
    leaves: dict[str, Variable],
) -> list[proto.NodeProto]:
    signature = _metadata_entry(graph, _SIGNATURE)
    parameters = dict(re.findall(r"^(\S+): PARAMETER target='(.*)'$", signature, re.MULTILINE))
    known = set(parameters.values())
    sources = {
        name: re.findall(r"'([^']*)'", _metadata_entry(info, _FOLDED_FROM))
        for info in graph.value_info
        if (name := info.name) in leaves
    }
    buffers = set(re.findall(r": (?:BUFFER|CONSTANT_TENSOR) target='([^']*)'", signature))
    nodes, uses = [], collections.defaultdict(list)
    for original in originals:
        node = original
        if not leaves.keys().isdisjoint(node.input):
            node = proto.NodeProto()
            node.CopyFrom(original)  # the user's model stays as it is
            given = re.findall(r"%(\w+)", _metadata_entry(node, _CALL))
            use = _Use(node, [parameters[one] for one in given if one in parameters])
            for name in leaves.keys() & node.input:
                uses[name].append(use)
            _restore_bias(use, importer, leaves)
        nodes.append(node)
    for name, leaf in list(leaves.items()):
        folded = [source for source in sources.get(name, ()) if source in known]
        is_untrained = name in buffers or bool(sources.get(name) and not folded)
        # The exporter's own ones and zeros, such as a first hidden state, may stand in any call.
        is_filler = name not in known and not folded and _is_uniform(_array_of(leaf))
        if is_filler or (is_untrained and not any(use.parameters for use in uses[name])):
            importer.hints.stored[leaf] = False
        elif folded and (tied := _transposed_twin(leaf, leaves, known)):
            del leaves[name]
            nodes.append(proto.NodeProto(op_type="Transpose", input=[tied], output=[name]))
        else:
            importer.hints.aliases[leaf] = folded
            groups, own = _uses_by_parameter(uses[name], _array_of(leaf)), {name, *folded}
            groups.sort(key=lambda group: own.isdisjoint(group[0].parameters))
            for group in groups[1:]:
                _give_own_copy(name, group, importer, leaves)
    return nodes


def _restore_bias(use: _Use, importer: Importer, leaves: dict[str, Variable]) -> None:
    node, parameters = use
    given = list(filter(None, node.input))
    is_layer = node.op_type in ("Gemm", "Conv", "ConvTranspose")
    if not (is_layer and len(given) == len(parameters) == 2 and given[1] in leaves):
        return
    if parameters[1] not in leaves:
        weights, options = _array_of(leaves[given[1]]), {one.name: one.i for one in node.attribute}
        is_first = node.op_type == "Conv" or options.get("transB")
        size = len(weights) if is_first else weights.shape[1] * options.get("group", 1)
        leaves[parameters[1]] = importer.weight(parameters[1], np.zeros(size, weights.dtype))
    if not _array_of(leaves[parameters[1]]).any():
        node.input[:] = [*given, parameters[1]]


def _without_identities(
    originals: list[proto.NodeProto], importer: Importer, leaves: dict[str, Variable]
) -> list[proto.NodeProto]:
    """The older exporter stores equal parameters once, and writes an Identity for the others."""
    nodes = []
    for node in originals:
        is_identity = node.op_type == "Identity" and len(node.input) == len(node.output) == 1
        if is_identity and node.input[0] in leaves:
            name = node.output[0]
            leaves[name] = importer.weight(name, _array_of(leaves[node.input[0]]))
        else:
            nodes.append(node)
    return nodes


def _transposed_twin(leaf: Variable, leaves: Mapping[str, Variable], known: set[str]) -> str | None:
    """The parameter whose transpose this is, as an output layer may share the embeddings."""
    array = _array_of(leaf)
    for name in sorted(known & leaves.keys()) if array.ndim == 2 else ():
        other = _array_of(leaves[name]).T
        if other.shape == array.shape and np.array_equal(other[:1], array[:1]):
            is_telling = leaves[name] is not leaf and len(np.unique(array)) > 2
            if is_telling and np.array_equal(other, array):
                return name
    return None


def _uses_by_parameter(uses: list[_Use], array: Array) -> list[list[_Use]]:
    """Group a tensor's uses by the torch parameter that each one originally had.

    A call that names no parameter may have received one through a cast that the exporter dropped.
    So it counts as the use of a constant only if all the tensor's elements are equal.
    """
    groups: list[tuple[set[str], list[_Use]]] = []
    unnamed = [use for use in uses if not use.parameters]
    for use in (use for use in uses if use.parameters):
        names, members = next(
            (group for group in groups if not group[0].isdisjoint(use.parameters)), (set(), [])
        )
        if not members:
            groups.append((names, members))
        names.update(use.parameters)
        members.append(use)
    is_apart = groups and unnamed and _is_uniform(array)
    return [members for _, members in groups] + ([unnamed] if is_apart else [])


def _give_own_copy(
    name: str, group: list[_Use], importer: Importer, leaves: dict[str, Variable]
) -> None:
    """Give these uses a copy of the tensor, named after their parameter.

    A call takes its weight before its bias, so the input's position tells which one it is.
    """
    node, parameters = group[0]
    is_bias = node.op_type == "Add" or name not in node.input[:2]
    own = parameters[-1 if is_bias else 0] if parameters else f"{name}/constant"
    while own in leaves:
        own += "/copy"
    leaves[own] = importer.weight(own, _array_of(leaves[name]), None if parameters else False)
    for use in group:
        use.node.input[:] = [own if one == name else one for one in use.node.input]
