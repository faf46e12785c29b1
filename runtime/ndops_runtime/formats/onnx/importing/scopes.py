"""Hand the nodes of a graph, of its subgraphs and of the functions it calls to the importer."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....errors import GraphError
from ....ir.nodes import in_order
from ....ir.variable import Variable
from ....values import dtypes
from ....values.types import Array
from ...conversion.foreign_nodes import ForeignNode
from ...importing.importer import Importer, NodeRefused
from .. import tensors
from ..messages import proto
from ..opsets import NEWEST, OLDEST
from ..subgraphs import names_used, subgraphs_of
from .containers import Value, as_variable, float_dtype

_PLAIN_FIELDS = {
    proto.AttributeProto.FLOAT: "f",
    proto.AttributeProto.INT: "i",
    proto.AttributeProto.STRING: "s",
    proto.AttributeProto.FLOATS: "floats",
    proto.AttributeProto.INTS: "ints",
    proto.AttributeProto.STRINGS: "strings",
}
_FLOAT_CONSTANTS = ("value", "sparse_value", "value_float", "value_floats")
_MOST_NODES = 500_000
"""Functions that each call another twice can make a small file stand for any number of nodes."""


class Context:
    """What all the scopes of one model share."""

    def __init__(
        self,
        importer: Importer,
        path: Path | None,
        functions: Mapping[tuple[str, str, str], proto.FunctionProto],
    ) -> None:
        self.importer, self.path, self.functions = importer, path, functions
        self.weights: dict[int, tuple[proto.GraphProto, dict[str, Variable]]] = {}
        """By a graph's id, since a loop's body may be built more than once."""


class Call(NamedTuple):
    """The call of a function whose body is being walked."""

    attributes: Mapping[str, proto.AttributeProto]
    name: str


class Subgraph(NamedTuple):
    """An attribute that holds a graph. Calling it adds its nodes to the current block."""

    graph: proto.GraphProto
    outer: Scope

    def __call__(self, *inputs: Value) -> list[Value]:
        if len(inputs) != len(self.graph.input):
            raise ValueError(f"its body takes {len(self.graph.input)} inputs, not {len(inputs)}")
        scope = self.outer.inner()
        nodes = scope.add_weights(self.graph)
        scope.values.update(zip((one.name for one in self.graph.input), inputs, strict=True))
        scope.add_nodes(nodes)
        return [scope.value(declared.name) for declared in self.graph.output]


def versions_of(opsets: Iterable[proto.OperatorSetIdProto]) -> dict[str, int]:
    return {_domain(opset.domain): opset.version for opset in opsets}


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _op_type(node: proto.NodeProto) -> str:
    return f"{node.domain}::{node.op_type}" if _domain(node.domain) else node.op_type


class Scope:
    def __init__(
        self, context: Context, versions: Mapping[str, int], call: Call | None = None
    ) -> None:
        self._context, self._versions = context, versions
        self._call = call or Call({}, "")
        self.values = ChainMap[str, Value]()

    def inner(self) -> Scope:
        scope = Scope(self._context, self._versions, self._call)
        scope.values = self.values.new_child()
        return scope

    def value(self, name: str) -> Value:
        if name and name not in self.values:
            raise GraphError(f"nothing in the model gives the value {name!r}")
        return self.values[name] if name else None

    def add_weights(self, graph: proto.GraphProto) -> list[proto.NodeProto]:
        """Add the graph's stored tensors, and return the nodes that are still to be added.

        In a trainable import, Constant nodes of floats count as stored tensors too.
        """
        importer, path, seen = self._context.importer, self._context.path, self._context.weights
        if id(graph) not in seen:
            arrays = {one.name: tensors.array_of(one, path) for one in graph.initializer}
            for sparse in graph.sparse_initializer:
                arrays[sparse.values.name] = tensors.dense_array_of(sparse, path)
            weights = {name: importer.weight(name, array) for name, array in arrays.items()}
            for node in graph.node if importer.hints.is_training else ():
                if (array := self._floats_in(node)) is not None:
                    name = node.output[0]
                    weights[name] = importer.weight(name, array, is_literal=not array.ndim)
            seen[id(graph)] = graph, weights
        weights = seen[id(graph)][1]
        self.values.update(weights)
        return [
            node
            for node in graph.node
            if node.op_type != "Constant" or weights.keys().isdisjoint(node.output)
        ]

    def _floats_in(self, node: proto.NodeProto) -> Array | None:
        if _op_type(node) != "Constant" or len(node.attribute) != 1 or len(node.output) != 1:
            return None
        (attribute,) = node.attribute
        if attribute.ref_attr_name or attribute.name not in _FLOAT_CONSTANTS:
            return None
        value = self._attribute_value(attribute)
        array = value if isinstance(value, np.ndarray) else np.array(value, np.float32)
        return array if dtypes.is_float(array.dtype) else None

    def add_nodes(self, listed: Iterable[proto.NodeProto]) -> None:
        nodes = list(listed)
        makers = {name: at for at, node in enumerate(nodes) for name in node.output if name}

        def sources(at: int) -> list[int]:
            return [makers[name] for name in names_used(nodes[at]) if name in makers]

        # ONNX asks for nodes in order, but graphs that were edited by hand often are not.
        for at in in_order(range(len(nodes)), sources):
            node = nodes[at]
            inputs = [self.value(name) for name in node.input]
            outputs = self._as_declared(node, inputs, self._outputs_of(node, inputs))
            for position, name in enumerate(node.output):
                if name and position >= len(outputs):
                    cause = f"its output {position} is not supported"
                    raise NodeRefused(f"{_op_type(node)} node {self._name_of(node)!r}: {cause}")
                if name:
                    self.values[name] = outputs[position]

    def _as_declared(
        self, node: proto.NodeProto, inputs: Sequence[Value], outputs: list[Value]
    ) -> list[Value]:
        """Cast the outputs to the dtypes that ONNX declares, since ndops widens mixed floats."""
        if len(set(map(float_dtype, (*inputs, *outputs))) - {None}) < 2:
            return outputs
        from . import function_bodies

        version, domain = self._version_of(node), _domain(node.domain)
        return function_bodies.cast_as_declared(node.op_type, version, domain, inputs, outputs)

    def _name_of(self, node: proto.NodeProto) -> str:
        own = node.name or next(filter(None, node.output), node.op_type)
        return f"{self._call.name}/{own}" if self._call.name else own

    def _version_of(self, node: proto.NodeProto) -> int:
        return self._versions.get(_domain(node.domain), 1)

    def _outputs_of(self, node: proto.NodeProto, inputs: Sequence[Value]) -> list[Value]:
        attributes = {
            given.name: self._call.attributes[given.ref_attr_name] if given.ref_attr_name else given
            for given in node.attribute
            if not given.ref_attr_name or given.ref_attr_name in self._call.attributes
        }
        function = self._own_function(node) or self._standard_function(node, attributes, inputs)
        if function is not None:
            return self._inline_function(function, node, attributes, inputs)
        foreign = ForeignNode(
            _op_type(node),
            self._name_of(node),
            {name: self._attribute_value(attribute) for name, attribute in attributes.items()},
            self._version_of(node),
            max((at + 1 for at, name in enumerate(node.output) if name), default=0),
        )
        return self._context.importer.convert(foreign, inputs)

    def _attribute_value(self, attribute: proto.AttributeProto) -> object:
        path = self._context.path
        match attribute.type:
            case proto.AttributeProto.TENSOR:
                return tensors.array_of(attribute.t, path)
            case proto.AttributeProto.SPARSE_TENSOR:
                return tensors.dense_array_of(attribute.sparse_tensor, path)
            case proto.AttributeProto.GRAPH:
                return Subgraph(attribute.g, self)
            case proto.AttributeProto.TYPE_PROTO:
                return tensors.spec_of_type(attribute.tp)
        if attribute.type not in _PLAIN_FIELDS:
            raise ValueError(f"the attribute {attribute.name} is of a kind that no mapping takes")
        value = getattr(attribute, _PLAIN_FIELDS[attribute.type])
        return value if isinstance(value, (float, int, bytes)) else list(value)

    # Functions

    def _own_function(self, node: proto.NodeProto) -> proto.FunctionProto | None:
        """The model's function for a node, unless the user has an op of that name."""
        function = self._context.functions.get((node.domain, node.op_type, node.overload))
        return None if function is None or self._is_mapped(node) else function

    def _is_mapped(self, node: proto.NodeProto) -> bool:
        found = self._context.importer.mapping_for(_op_type(node), self._version_of(node))
        return found is not None

    def _has_standard_body(self, node: proto.NodeProto) -> bool:
        if self._is_mapped(node):
            return False
        from . import function_bodies

        return function_bodies.has_body(node.op_type, self._version_of(node), _domain(node.domain))

    def _standard_function(
        self,
        node: proto.NodeProto,
        attributes: Mapping[str, proto.AttributeProto],
        inputs: Sequence[Value],
    ) -> proto.FunctionProto | None:
        if not self._has_standard_body(node):
            return None
        from . import function_bodies

        version, domain = self._version_of(node), _domain(node.domain)
        try:
            specs = [None if value is None else as_variable(value).spec for value in inputs]
            return function_bodies.body_of(node, version, domain, attributes, specs)
        except ValueError as error:
            raise NodeRefused(f"{_op_type(node)} node {self._name_of(node)!r}: {error}") from None

    def _inline_function(
        self,
        function: proto.FunctionProto,
        node: proto.NodeProto,
        attributes: Mapping[str, proto.AttributeProto],
        inputs: Sequence[Value],
    ) -> list[Value]:
        if len(inputs) > len(function.input):
            raise GraphError(f"the function {function.name} is given too many inputs")
        defaults = {default.name: default for default in function.attribute_proto}
        call = Call({**defaults, **attributes}, self._name_of(node))
        scope = Scope(self._context, {**self._versions, **versions_of(function.opset_import)}, call)
        scope.values.update(dict.fromkeys(function.input))
        scope.values.update(zip(function.input, inputs, strict=False))
        scope.add_nodes(function.node)
        return [scope.values.get(name) for name in function.output]

    def ops_in(
        self, nodes: Iterable[proto.NodeProto], seen: set[int] | None = None
    ) -> Iterator[tuple[str, int]]:
        """The type and version of each node that needs a mapping."""
        seen = set() if seen is None else seen
        for node in nodes:
            for graph in subgraphs_of(node):
                yield from self.ops_in(graph.node, seen)
            function = self._own_function(node)
            if function is None and not self._has_standard_body(node):
                self._check_version(node)
                yield _op_type(node), self._version_of(node)
            elif function is not None and id(function) not in seen:
                seen.add(id(function))
                versions = {**self._versions, **versions_of(function.opset_import)}
                yield from Scope(self._context, versions).ops_in(function.node, seen)

    def refuse_endless(self, nodes: Sequence[proto.NodeProto]) -> None:
        sizes: dict[int, int | None] = {}

        def size_of(node: proto.NodeProto) -> int:
            inner = sum(size_of(part) for graph in subgraphs_of(node) for part in graph.node)
            function = self._own_function(node)
            if function is None:
                return inner + 1
            if id(function) not in sizes:
                sizes[id(function)] = None
                sizes[id(function)] = sum(map(size_of, function.node))
            if (size := sizes[id(function)]) is None:
                raise GraphError(f"the function {function.name} calls itself")
            return inner + size + 1

        if self._context.functions and sum(map(size_of, nodes)) > _MOST_NODES + len(nodes):
            raise GraphError(f"its functions expand to more than {_MOST_NODES} nodes")

    def _check_version(self, node: proto.NodeProto) -> None:
        version = self._version_of(node)
        if _domain(node.domain) or OLDEST <= version <= NEWEST:
            return
        from . import function_bodies

        if version < OLDEST and not function_bodies.is_unchanged(node.op_type, version, OLDEST):
            raise GraphError(
                f"{node.op_type} has changed since opset {version}, and ndops knows opsets from "
                f"{OLDEST} on; onnx.version_converter.convert_version can raise the model's"
            )
        if version > NEWEST and not function_bodies.is_unchanged(node.op_type, NEWEST, version):
            raise GraphError(
                f"{node.op_type} may have changed in opset {version}, and ndops knows opsets "
                f"up to {NEWEST}; upgrade ndops and onnx, or export at an earlier opset"
            )
