"""Hand the nodes of a graph, of its subgraphs and of the functions it calls to the importer."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import onnx
from onnx import AttributeProto

from ...core.nodes import in_order
from ...core.variable import Variable
from ...errors import GraphError
from ..importing.importer import Importer, NodeRefused
from ..importing.mapping import Foreign
from . import tensors
from .values import Value, as_variable

NEWEST = 29
"""The latest opset whose changes the mappings follow."""
_DEEPEST_CALLS = 60
_MOST_NODES = 2_000_000
"""Functions that each call another twice can make a small file stand for any number of nodes."""


class Context:
    """What all the scopes of one model share."""

    def __init__(
        self,
        importer: Importer,
        folder: Path | None,
        functions: Mapping[tuple[str, str, str], onnx.FunctionProto],
    ) -> None:
        self.importer, self.folder, self.functions = importer, folder, functions
        self.weights: dict[int, tuple[onnx.GraphProto, dict[str, Variable]]] = {}
        """By a graph's id, since a loop's body may be built more than once."""
        self.node_count = 0


class Call(NamedTuple):
    """The call of a function whose body is being walked."""

    attributes: Mapping[str, AttributeProto]
    name: str
    depth: int


class Subgraph(NamedTuple):
    """An attribute that holds a graph. Calling it adds its nodes to the current block."""

    graph: onnx.GraphProto
    outer: Scope

    def __call__(self, *inputs: Value) -> list[Value]:
        if len(inputs) != len(self.graph.input):
            raise ValueError(f"its body takes {len(self.graph.input)} inputs, not {len(inputs)}")
        scope = self.outer.inner()
        scope.add_weights(self.graph)
        scope.values.update(zip((one.name for one in self.graph.input), inputs, strict=True))
        scope.add_nodes(self.graph.node)
        return [scope.value(declared.name) for declared in self.graph.output]


def versions_of(opsets: Iterable[onnx.OperatorSetIdProto]) -> dict[str, int]:
    return {_domain(opset.domain): opset.version for opset in opsets}


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _op_type(node: onnx.NodeProto) -> str:
    return f"{node.domain}::{node.op_type}" if _domain(node.domain) else node.op_type


def _subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in node.attribute:
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def _names_used(node: onnx.NodeProto) -> Iterator[str]:
    yield from node.input
    for graph in _subgraphs(node):
        own = {name for inner in graph.node for name in inner.output}
        own.update(one.name for one in graph.input)
        own.update(one.name for one in graph.initializer)
        used = [name for inner in graph.node for name in _names_used(inner)]
        used += [one.name for one in graph.output]
        yield from (name for name in used if name not in own)


class Scope:
    def __init__(
        self, context: Context, versions: Mapping[str, int], call: Call | None = None
    ) -> None:
        self._context, self._versions = context, versions
        self._call = call or Call({}, "", 0)
        self.values = ChainMap[str, Value]()

    def inner(self) -> Scope:
        scope = Scope(self._context, self._versions, self._call)
        scope.values = self.values.new_child()
        return scope

    def value(self, name: str) -> Value:
        if name and name not in self.values:
            raise GraphError(f"nothing in the model gives the value {name!r}")
        return self.values[name] if name else None

    def add_weights(self, graph: onnx.GraphProto) -> None:
        importer, folder, seen = self._context.importer, self._context.folder, self._context.weights
        if id(graph) not in seen:
            arrays = {one.name: tensors.array_of(one, folder) for one in graph.initializer}
            for sparse in graph.sparse_initializer:
                arrays[sparse.values.name] = tensors.dense_array_of(sparse, folder)
            seen[id(graph)] = graph, {name: importer.weight(name, arrays[name]) for name in arrays}
        self.values.update(seen[id(graph)][1])

    def add_nodes(self, listed: Iterable[onnx.NodeProto]) -> None:
        nodes = list(listed)
        makers = {name: at for at, node in enumerate(nodes) for name in node.output if name}

        def sources(at: int) -> list[int]:
            return [makers[name] for name in _names_used(nodes[at]) if name in makers]

        # ONNX asks for nodes in order, but graphs that were edited by hand often are not.
        for at in in_order(range(len(nodes)), sources):
            node = nodes[at]
            outputs = self._outputs_of(node, [self.value(name) for name in node.input])
            for position, name in enumerate(node.output):
                if name and position >= len(outputs):
                    cause = f"its output {position} is not supported"
                    raise NodeRefused(f"{_op_type(node)} node {self._name_of(node)!r}: {cause}")
                if name:
                    self.values[name] = outputs[position]

    def _name_of(self, node: onnx.NodeProto) -> str:
        own = node.name or next(filter(None, node.output), node.op_type)
        return f"{self._call.name}/{own}" if self._call.name else own

    def _version_of(self, node: onnx.NodeProto) -> int:
        return self._versions.get(_domain(node.domain), 1)

    def _outputs_of(self, node: onnx.NodeProto, inputs: Sequence[Value]) -> list[Value]:
        self._context.node_count += 1
        if self._context.node_count > _MOST_NODES:
            raise GraphError(f"its functions expand to more than {_MOST_NODES} nodes")
        attributes = {
            given.name: self._call.attributes[given.ref_attr_name] if given.ref_attr_name else given
            for given in node.attribute
            if not given.ref_attr_name or given.ref_attr_name in self._call.attributes
        }
        function = self._own_function(node) or self._standard_function(node, attributes, inputs)
        if function is not None:
            return self._called(function, node, attributes, inputs)
        foreign = Foreign(
            _op_type(node),
            self._name_of(node),
            {name: self._plain(attribute) for name, attribute in attributes.items()},
            self._version_of(node),
            max((at + 1 for at, name in enumerate(node.output) if name), default=0),
        )
        return self._context.importer.convert(foreign, inputs)

    def _plain(self, attribute: AttributeProto) -> object:
        folder = self._context.folder
        match attribute.type:
            case AttributeProto.TENSOR:
                return tensors.array_of(attribute.t, folder)
            case AttributeProto.SPARSE_TENSOR:
                return tensors.dense_array_of(attribute.sparse_tensor, folder)
            case AttributeProto.GRAPH:
                return Subgraph(attribute.g, self)
            case AttributeProto.TYPE_PROTO:
                return tensors.spec_of_type(attribute.tp)
        return onnx.helper.get_attribute_value(attribute)

    # Functions

    def _own_function(self, node: onnx.NodeProto) -> onnx.FunctionProto | None:
        """The model's function for a node, unless the user has an op of that name."""
        function = self._context.functions.get((node.domain, node.op_type, node.overload))
        return None if function is None or self._is_mapped(node) else function

    def _is_mapped(self, node: onnx.NodeProto) -> bool:
        found = self._context.importer.mapping_for(_op_type(node), self._version_of(node))
        return found is not None

    def _schema_with_body(self, node: onnx.NodeProto) -> Any:  # its stubs lack the bodies
        """ONNX states some ops in terms of others, which serves for those with no mapping."""
        key = node.op_type, self._version_of(node), _domain(node.domain)
        if self._is_mapped(node) or not onnx.defs.has(*key):
            return None
        schema: Any = onnx.defs.get_schema(*key)
        return schema if schema.has_function or schema.has_context_dependent_function else None

    def _standard_function(
        self,
        node: onnx.NodeProto,
        attributes: Mapping[str, AttributeProto],
        inputs: Sequence[Value],
    ) -> onnx.FunctionProto | None:
        schema = self._schema_with_body(node)
        if schema is None:
            return None
        subject = f"{_op_type(node)} node {self._name_of(node)!r}"
        for name in sorted(attributes.keys() - schema.attributes.keys()):
            raise NodeRefused(f"{subject}: its attribute {name} is not supported")
        if schema.has_context_dependent_function:
            resolved = onnx.NodeProto(op_type=node.op_type, input=node.input, output=node.output)
            for name, attribute in attributes.items():
                resolved.attribute.append(attribute)
                resolved.attribute[-1].name = name
            types = [
                onnx.TypeProto() if one is None else tensors.type_of_spec(as_variable(one).spec)
                for one in inputs
            ]
            body = schema.get_context_dependent_function_with_opset_version(
                schema.context_dependent_function_opset_versions[-1],
                resolved.SerializeToString(),
                [kind.SerializeToString() for kind in types],
            )
        else:
            body = schema.get_function_with_opset_version(schema.function_opset_versions[-1])
        function = onnx.FunctionProto.FromString(body)
        if not function.node:
            raise NodeRefused(f"{subject}: ONNX defines nothing for its attributes and inputs")
        for declared in schema.attributes.values():
            if declared.default_value.type:
                function.attribute_proto.append(declared.default_value)
        return function

    def _called(
        self,
        function: onnx.FunctionProto,
        node: onnx.NodeProto,
        attributes: Mapping[str, AttributeProto],
        inputs: Sequence[Value],
    ) -> list[Value]:
        if self._call.depth > _DEEPEST_CALLS:
            raise GraphError(f"the function {function.name} calls itself, or is nested too deeply")
        if len(inputs) > len(function.input):
            raise GraphError(f"the function {function.name} is given too many inputs")
        defaults = {default.name: default for default in function.attribute_proto}
        call = Call({**defaults, **attributes}, self._name_of(node), self._call.depth + 1)
        scope = Scope(self._context, {**self._versions, **versions_of(function.opset_import)}, call)
        scope.values.update(dict.fromkeys(function.input))
        scope.values.update(zip(function.input, inputs, strict=False))
        scope.add_nodes(function.node)
        return [scope.values.get(name) for name in function.output]

    def ops_in(
        self, nodes: Iterable[onnx.NodeProto], seen: set[int] | None = None
    ) -> Iterator[tuple[str, int]]:
        """The type and version of each node that needs a mapping."""
        seen = set() if seen is None else seen
        for node in nodes:
            for graph in _subgraphs(node):
                yield from self.ops_in(graph.node, seen)
            function = self._own_function(node)
            if function is None and self._schema_with_body(node) is None:
                self._refuse_newer(node)
                yield _op_type(node), self._version_of(node)
            elif function is not None and id(function) not in seen:
                seen.add(id(function))
                versions = {**self._versions, **versions_of(function.opset_import)}
                yield from Scope(self._context, versions).ops_in(function.node, seen)

    def _refuse_newer(self, node: onnx.NodeProto) -> None:
        version = self._version_of(node)
        if version > NEWEST and not _domain(node.domain):
            is_known = version <= onnx.defs.onnx_opset_version() and onnx.defs.has(node.op_type)
            if not is_known or onnx.defs.get_schema(node.op_type, version).since_version > NEWEST:
                raise GraphError(
                    f"{node.op_type} may have changed in opset {version}, and ndops knows opsets "
                    f"up to {NEWEST}; upgrade ndops and onnx, or export at an earlier opset"
                )
