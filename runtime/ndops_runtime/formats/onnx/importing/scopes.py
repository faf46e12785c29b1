"""Hand the nodes of a graph, of its subgraphs and of the functions it calls to the importer."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....errors import GraphError
from ....ir.nodes import in_order
from ....ir.variable import Variable
from ....values import dtypes
from ....values.types import Array
from ...conversion.foreign_nodes import ForeignNode
from ...importing.importer import Importer, naming_node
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


class Subgraph(NamedTuple):
    """An attribute that holds a graph. Calling it adds its nodes to the current block."""

    graph: proto.GraphProto
    outer: Scope

    def __call__(self, *inputs: Value) -> list[Value]:
        if len(inputs) != len(self.graph.input):
            raise ValueError(f"its body takes {len(self.graph.input)} inputs, not {len(inputs)}")
        scope = replace(self.outer, values=self.outer.values.new_child())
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


def _output_count(node: proto.NodeProto) -> int:
    """Without the unnamed outputs at the end, which the model does not want."""
    return max((at + 1 for at, name in enumerate(node.output) if name), default=0)


@dataclass(repr=False)  # an error may quote a Subgraph, and must not list every weight
class Scope:
    """The values of a graph, of a subgraph, or of one call of a function."""

    importer: Importer
    path: Path | None
    functions: Mapping[tuple[str, str, str], proto.FunctionProto]
    versions: Mapping[str, int]
    values: ChainMap[str, Value] = field(default_factory=ChainMap)
    call_name: str = ""
    call_attributes: Mapping[str, proto.AttributeProto] = field(default_factory=dict)
    weights: dict[int, tuple[proto.GraphProto, dict[str, Variable]]] = field(default_factory=dict)
    """By a graph's id, since a loop's body may be built more than once. All scopes share it."""

    def value(self, name: str) -> Value:
        if name and name not in self.values:
            raise GraphError(f"nothing in the model gives the value {name!r}")
        return self.values[name] if name else None

    def add_weights(self, graph: proto.GraphProto) -> list[proto.NodeProto]:
        """Add the graph's stored tensors, and return the nodes that are still to be added.

        In a trainable import, Constant nodes of floats count as stored tensors too.
        """
        importer, path = self.importer, self.path
        if id(graph) not in self.weights:
            arrays = {one.name: tensors.array_of(one, path) for one in graph.initializer}
            for sparse in graph.sparse_initializer:
                arrays[sparse.values.name] = tensors.dense_array_of(sparse, path)
            weights = {name: importer.weight(name, array) for name, array in arrays.items()}
            for node in graph.node if importer.hints.is_training else ():
                if (array := self._floats_in(node)) is not None:
                    name = node.output[0]
                    weights[name] = importer.weight(name, array, is_literal=not array.ndim)
            self.weights[id(graph)] = graph, weights
        weights = self.weights[id(graph)][1]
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
            with naming_node(_op_type(node), self._name_of(node)):
                outputs = self._as_declared(node, inputs, self._outputs_of(node, inputs))
                if len(outputs) < _output_count(node):
                    raise ValueError(f"its output {_output_count(node) - 1} is not supported")
            pairs = zip(node.output, outputs, strict=False)
            self.values.update((name, output) for name, output in pairs if name)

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
        return f"{self.call_name}/{own}" if self.call_name else own

    def _version_of(self, node: proto.NodeProto) -> int:
        return self.versions.get(_domain(node.domain), 1)

    def _outputs_of(self, node: proto.NodeProto, inputs: Sequence[Value]) -> list[Value]:
        attributes = {
            given.name: self.call_attributes[given.ref_attr_name] if given.ref_attr_name else given
            for given in node.attribute
            if not given.ref_attr_name or given.ref_attr_name in self.call_attributes
        }
        function, version = self._own_function(node), self._version_of(node)
        if function is None and self._has_standard_body(node):
            from . import function_bodies

            specs = [None if value is None else as_variable(value).spec for value in inputs]
            domain = _domain(node.domain)
            function = function_bodies.body_of(node, version, domain, attributes, specs)
        if function is not None:
            return self._inline_function(function, node, attributes, inputs)
        read = {name: self._attribute_value(attribute) for name, attribute in attributes.items()}
        foreign = ForeignNode(
            _op_type(node), self._name_of(node), read, version, _output_count(node)
        )
        return self.importer.convert(foreign, inputs)

    def _attribute_value(self, attribute: proto.AttributeProto) -> object:
        match attribute.type:
            case proto.AttributeProto.TENSOR:
                return tensors.array_of(attribute.t, self.path)
            case proto.AttributeProto.SPARSE_TENSOR:
                return tensors.dense_array_of(attribute.sparse_tensor, self.path)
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
        function = self.functions.get((node.domain, node.op_type, node.overload))
        return None if function is None or self._is_mapped(node) else function

    def _is_mapped(self, node: proto.NodeProto) -> bool:
        return self.importer.mapping_for(_op_type(node), self._version_of(node)) is not None

    def _has_standard_body(self, node: proto.NodeProto) -> bool:
        if self._is_mapped(node):
            return False
        from . import function_bodies

        return function_bodies.has_body(node.op_type, self._version_of(node), _domain(node.domain))

    def _inside(self, function: proto.FunctionProto) -> Scope:
        versions = {**self.versions, **versions_of(function.opset_import)}
        return replace(self, versions=versions, values=ChainMap(dict.fromkeys(function.input)))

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
        scope = self._inside(function)
        scope.call_name, scope.call_attributes = self._name_of(node), {**defaults, **attributes}
        scope.values.update(zip(function.input, inputs, strict=False))
        scope.add_nodes(function.node)
        return [scope.values.get(name) for name in function.output]

    def refuse_unsupported(self, nodes: Sequence[proto.NodeProto]) -> None:
        """Before any node is built, refuse the ops that ndops lacks, and endless functions."""
        needing_mappings: list[tuple[str, int]] = []
        sizes: dict[int, int | None] = {}  # by a function's id, and None while it is walked

        def size_of(scope: Scope, node: proto.NodeProto) -> int:
            """How many nodes it stands for, once all functions are inlined."""
            inner = sum(size_of(scope, one) for graph in subgraphs_of(node) for one in graph.node)
            function = scope._own_function(node)
            if function is None:
                if not scope._has_standard_body(node):
                    scope._check_version(node)
                    needing_mappings.append((_op_type(node), scope._version_of(node)))
                return inner + 1
            if id(function) not in sizes:
                sizes[id(function)] = None
                inside = scope._inside(function)
                sizes[id(function)] = sum(size_of(inside, one) for one in function.node)
            if (size := sizes[id(function)]) is None:
                raise GraphError(f"the function {function.name} calls itself")
            return inner + size + 1

        added = sum(size_of(self, node) for node in nodes) - len(nodes)
        self.importer.refuse_missing(needing_mappings)
        if self.functions and added > _MOST_NODES:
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
