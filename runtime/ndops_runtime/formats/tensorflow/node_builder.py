"""Build the nodes of a graph, and of the functions that it calls, which are inlined."""

from __future__ import annotations

import collections
import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...ir.list_gradient_ops import is_list
from ...ir.variable import Variable
from ...ops.catalogue import catalogue
from ...values.specs import TensorSpec, fits, same_kind
from ..conversion import tools
from ..conversion.foreign_nodes import ForeignNode
from ..importing.importer import Importer, naming_node
from ..switch_merge import FlatNode, Key, build_flat_graph
from . import assertions, messages
from .graph_defs import (
    Body,
    Library,
    NodeDef,
    Port,
    behind_identities,
    downstream,
    readers_of,
    refuse_other_attributes,
)
from .lookup_tables import TABLE_OPS, Table, initializers
from .messages import Damaged, Message
from .saved_models import Stored
from .switches import OUTPUT_NAMES, ROLES, Router, completion_port
from .variables import Variables

VARIABLE_OPS = ("VarHandleOp", "Variable", "VariableV2")
_LEAVES = {
    "Const": "dtype value",
    "Placeholder": "dtype shape",
    "PlaceholderV2": "dtype shape",
    **dict.fromkeys(VARIABLE_OPS, "allowed_devices container debug_name dtype shape shared_name"),
    **dict.fromkeys(TABLE_OPS, "container key_dtype shared_name use_node_name_sharing value_dtype"),
}
"""The ops that have no inputs, each with the attributes that it may have."""
_WRITTEN = "output_ref"
"""A mapping's output of this name is the new value of the variable that is its first input."""
_FIRST_WITH_SCALARS = 22
"""In graphs of an earlier version, a placeholder's empty shape is an unknown one."""
_ONLY_COMPLEX = re.compile(r"Angle|Complex|ComplexAbs|Conj|Imag|Real|I?R?FFT(.D)?")
_KERAS_SEED = re.compile(r"(.*/)?seed_generator_state(_\d+)?")
"""A variable that Keras steps to get new random numbers. Here each run draws its value."""


def output_names(importer: Importer, op: str) -> Sequence[str]:
    """The names of an op's outputs, if it has several."""
    if op in ROLES:
        return OUTPUT_NAMES.get(ROLES[op], ())
    mapping = importer.mapping_for(op)
    names = () if mapping is None else mapping.outputs
    return names if len(names) > 1 else ()


@dataclass(frozen=True)
class Function:
    """What a mapping gets for an attribute that names a function."""

    builder: Builder
    body: Body

    def __call__(self, arguments: Sequence[Variable]) -> list[Variable]:
        return self.builder.results(self.body, arguments)

    def changed_variables(self, arguments: Sequence[Variable]) -> list[Variable]:
        """The variables among the arguments, if the function writes to any variable."""
        variables = self.builder.variables
        handles = [value for value in dict.fromkeys(arguments) if variables.is_set(value)]
        return handles if self.builder.has_writes(self.body) else []

    def unchanged_positions(self) -> set[int]:
        """The positions at which the function returns its argument unchanged."""
        nodes = {node.name: node for node in self.body.nodes}
        origins = (behind_identities(port, nodes) for port in self.body.results)
        pairs = zip(self.body.parameters, origins, strict=False)
        return {at for at, (parameter, result) in enumerate(pairs) if parameter == result}


class Builder:
    def __init__(self, importer: Importer, library: Library, top: Body) -> None:
        self._importer, self._library, self._top = importer, library, top
        self._program = importer.program
        self._initializers = initializers(library, top)
        functions = library.called_from(self._initializers) | library.called_from(top)
        nodes = {node.name: node for node in (*self._initializers.nodes, *top.nodes)}
        inner = [node for body in functions.values() for node in body.nodes]
        used = [*nodes.values(), *inner]
        messages.refuse_repetition(
            one.attributes["value"].tensor for one in used if one.op == "Const"
        )
        ops = list(map(self._type_of, used))
        mapped = [op for op in ops if op not in _LEAVES and op not in ROLES and op not in library]
        importer.refuse_missing((op, 0) for op in mapped)
        self._writes = {op for op in set(mapped) if self._is_write(op)}
        self._asserting_functions: set[str] = set()
        """The functions that hold an assert."""
        for name, body in functions.items():
            if self._nodes_after_asserts(body):
                self._asserting_functions.add(name)
        self.variables = Variables(bool(self._writes))
        self.stored: Mapping[str, Stored] = {}
        self.inner_names: dict[str, Variable] = {}
        """The weights, and the values of inlined functions, by the names of their nodes."""
        self._leaves: dict[int, Variable] = {}
        """By the id of the node, which is built again for each call, and to settle a loop."""
        self._handles: dict[str, Variable] = {}
        self._graph: _WholeGraph | None = None

    def _type_of(self, node: NodeDef) -> str:
        """The name of the node's mapping. On complex numbers it is `complex::Op`."""
        is_complex = any(messages.is_complex(value.type) for value in node.attributes.values())
        is_mapped = not (node.op in _LEAVES or node.op in ROLES or node.op in self._library)
        has_twin = is_mapped and not _ONLY_COMPLEX.fullmatch(node.op)
        return f"complex::{node.op}" if is_complex and has_twin else node.op

    def _is_write(self, op: str) -> bool:
        mapping = self._importer.mapping_for(op)
        return mapping is not None and _WRITTEN in mapping.outputs

    def has_writes(self, body: Body) -> bool:
        bodies = (body, *self._library.called_from(body).values()) if self._writes else ()
        return any(node.op in self._writes for one in bodies for node in one.nodes)

    def _nodes_after_asserts(self, body: Body) -> set[str]:
        """The names of the asserts, and of all nodes that come after one."""
        asserts = [
            node.name
            for node in body.nodes
            if node.op in ("Assert", "CheckNumerics", "CheckNumericsV2")
            or not self._asserting_functions.isdisjoint(self._library.callees(node))
        ]
        return downstream(body, asserts) if asserts else set()

    def fill_tables(self) -> None:
        self.results(self._initializers, [])

    def whole_graph(self) -> dict[Port, Variable]:
        """Build a GraphDef. Each tensor outside its branches and loops is a value of its own."""
        self._graph = _WholeGraph(self._top)
        values = self._build_body(self._top, [])
        flows = {node.name for node in self._top.nodes if ROLES.get(node.op) in ("merge", "exit")}
        tensors = self._graph.tensors | {Port(name): values[Port(name)] for name in sorted(flows)}
        return {port: value for port, value in tensors.items() if value.block is self._program.top}

    def results(self, body: Body, arguments: Sequence[Variable]) -> list[Variable]:
        """Build a function or a signature.

        If it has no results, return one that runs its asserts.
        """
        if len(arguments) != len(body.parameters):
            raise Damaged(f"a function of {len(body.parameters)} arguments gets {len(arguments)}")
        values = self._build_body(body, arguments)
        checked = self._nodes_after_asserts(body)
        waits = [
            values[completion_port(node)]
            for node in body.nodes
            if node.name in checked & {*body.effects}
        ]
        if not body.results:
            return [assertions.after(waits, self._program.as_variable(True))]
        results = [values[port] for port in body.results]
        return [one if one in self.variables else assertions.after(waits, one) for one in results]

    def _build_body(self, body: Body, arguments: Sequence[Variable]) -> dict[Key, Variable]:
        leaves: dict[Key, Variable] = dict(zip(body.parameters, arguments, strict=True))
        read = collections.defaultdict(set)
        for port in (*body.results, *(port for node in body.nodes for port in node.inputs)):
            if port not in leaves:
                read[port.node].add(port)
        ends = {node.name: completion_port(node) for node in body.nodes}
        checked = self._nodes_after_asserts(body)
        constants = {node.name for node in body.nodes if node.op == "Const"}
        router = Router(self._program, self.variables.__contains__)
        for node in body.nodes:
            after = [ends[name] for name in node.controls]
            # TensorFlow leaves out a node's own edge to an assert if its constant has one.
            awaited = [
                *node.controls,
                *(port.node for port in node.inputs if port.node in constants),
            ]
            waits = [ends[name] for name in awaited if name in checked]
            if node.op in ROLES:
                with naming_node(node.op, node.name):
                    router.add(node, after, waits, read[node.name])
                continue
            ports = sorted(read[node.name])
            build = functools.partial(self._build_node, node, ports, body is self._top)
            inputs, outputs = [*node.inputs, *waits], [*ports, completion_port(node)]
            router.nodes.append(FlatNode("op", inputs, outputs, build, after))
        return build_flat_graph(self._program, router.nodes, leaves)

    def _build_node(
        self, node: NodeDef, ports: Sequence[Port], is_top: bool, given: Sequence[Variable]
    ) -> list[Variable]:
        """Add the node. Return its values at `ports`, and then the value that others wait for."""
        inputs, waits = list(given[: len(node.inputs)]), given[len(node.inputs) :]
        graph = self._graph if is_top else None
        with naming_node(node.op, node.name):
            if node.op in _LEAVES:
                if id(node) not in self._leaves:
                    self._leaves[id(node)] = self._leaf(node, graph)
                outputs = [self._leaves[id(node)]]
            else:
                outputs = self._convert(node, self._inputs_after(node, inputs, waits), graph)
            for port in (port for port in ports if port.at >= len(outputs)):
                raise ValueError(f"its output {port.at} is read, and is not supported")
        if graph is not None:
            outputs = [
                output if output in self.variables else graph.claim(Port(node.name, at), output)
                for at, output in enumerate(outputs)
            ]
        elif node.op not in _LEAVES and self._program.block is self._program.top:
            for at, output in enumerate(outputs):
                self.inner_names.setdefault(str(Port(node.name, at)), output)
        first = (
            outputs[0] if outputs and not is_list(outputs[0]) else self._program.as_variable(True)
        )
        return [*(outputs[port.at] for port in ports), assertions.after(waits, first)]

    def _inputs_after(
        self, node: NodeDef, inputs: list[Variable], waits: Sequence[Variable]
    ) -> list[Variable]:
        """Make one input depend on the asserts in `waits`.

        A constant is not used for that, since the import may need its value for a shape.
        """
        for at, value in enumerate(inputs):
            is_spared = value.kind == "constant" and node.op != "Identity"
            if not (is_spared or is_list(value) or value in self.variables):
                inputs[at] = assertions.after(waits, value)
                break
        return inputs

    def _convert(
        self, node: NodeDef, inputs: list[Variable], graph: _WholeGraph | None
    ) -> list[Variable]:
        if node.op in self._library:
            return self.results(self._library.function(node.op), inputs)
        if self._passes_handle(node, inputs):
            return inputs
        values: list[Variable | Table] = list(inputs)
        if not any(self._library.callees(node)):
            start = 1 if node.op in ("Assign", "AssignVariableOp") else 0  # it may have no value
            values[start:] = [
                self.variables.tables.get(value) or self.variables.read(value)
                for value in inputs[start:]
            ]
        attributes = {
            name: self._attribute(attribute)
            for name, attribute in node.attributes.items()
            if not name.startswith("_")  # TensorFlow's notes on devices, shapes and gradients
        }
        outputs = self._importer.convert(
            ForeignNode(self._type_of(node), node.name, attributes), values
        )
        if node.op in self._writes and (graph is None or graph.is_followed(node)):
            outputs = [catalogue.base.identity(outputs[0])]
            self.variables.write(inputs[0], outputs[0])
        return outputs

    def _passes_handle(self, node: NodeDef, inputs: Sequence[Variable]) -> bool:
        """Whether the node only passes on a variable's handle, without reading its value.

        TensorFlow 1 puts a read beside every variable, even one that has no value and is never
        used.
        """
        if node.op not in ("Identity", "IdentityN", "ReadVariableOp") or not inputs:
            return False
        given = node.attributes["T"] if "T" in node.attributes else messages.new("Attribute")
        is_handle = "DT_RESOURCE" in map(messages.type_name, [given.type, *given.list.type])
        return is_handle or self.variables.is_unset(inputs[0])

    def _attribute(self, attribute: Message) -> object:
        if attribute.HasField("list"):
            return [
                self._attribute_item(field.name, item)
                for field, items in attribute.list.ListFields()
                for item in items
            ]
        kind = attribute.WhichOneof("value")
        return [] if kind is None else self._attribute_item(kind, getattr(attribute, kind))

    def _attribute_item(self, kind: str, value: Message) -> object:
        match kind:
            case "s":
                return messages.text_of(value)
            case "shape":
                return messages.shape_of(value)
            case "tensor":
                return messages.array_of(value)
            case "func":
                return Function(self, self._library.function(value.name))
            case "placeholder":
                raise ValueError(f"an attribute that the caller sets, ${value}, is not supported")
        return value

    def _leaf(self, node: NodeDef, graph: _WholeGraph | None) -> Variable:
        refuse_other_attributes(node, _LEAVES[node.op])
        if node.op == "Const":
            array = messages.array_of(node.attributes["value"].tensor)
            if graph is None:
                return self._program.leaf("constant", node.name, array)
            was_variable = graph.is_read(node)
            is_literal = not (array.ndim or was_variable)
            return self._importer.weight(node.name, array, was_variable or None, is_literal)
        if node.op in VARIABLE_OPS:
            return self._handle(node)
        if node.op in TABLE_OPS:
            return self._table(node)
        if graph is None:
            raise ValueError("it is needed, but is no input of the signature")
        return self._importer.placeholder(node.name, self.spec_of(node))

    def spec_of(self, node: NodeDef) -> TensorSpec:
        """The spec of a placeholder or a variable."""
        shape = None
        if "shape" in node.attributes:
            shape = messages.shape_of(node.attributes["shape"].shape)
        if not shape and node.op != "PlaceholderV2" and self._library.version < _FIRST_WITH_SCALARS:
            shape = None
        return TensorSpec(shape, messages.dtype_of(node.attributes["dtype"].type))

    def _handle(self, node: NodeDef) -> Variable:
        spec, stored = self.spec_of(node), self.stored.get(node.name)
        name = _shared_name(node)
        if stored is None and name in self._handles:
            return self._handles[name]
        if stored is None:
            handle = self._importer.placeholder(node.name, spec)
        else:
            handle = self._importer.weight(node.name, *stored)
            if not (same_kind(spec, handle.spec) and fits(spec.shape, handle.shape)):
                raise ValueError(f"it is {spec}, but its stored value is {handle.spec}")
            self.inner_names[node.name] = handle
        self._handles[name] = handle
        value = None if stored is None else handle
        if _KERAS_SEED.fullmatch(name):
            value = tools.built(catalogue.ops.RandomUniform((2,), 0, 2**31 - 1, dtype=spec.dtype))
        self.variables.add(handle, value)
        return handle

    def _table(self, node: NodeDef) -> Variable:
        name = _shared_name(node)
        if name not in self._handles:
            self._handles[name] = self._program.leaf("constant", node.name, np.array(False))
            self.variables.tables[self._handles[name]] = Table(name)
        return self._handles[name]


class _WholeGraph:
    """The bookkeeping for a GraphDef, in which users may ask for any tensor by name."""

    def __init__(self, body: Body) -> None:
        self._readers = readers_of(body)
        self.tensors: dict[Port, Variable] = {}
        self._claimed: set[Variable] = set()

    def claim(self, port: Port, value: Variable) -> Variable:
        """Record the value for this port. If an earlier port has the same value, copy it."""
        program = value.program
        if program.block is not program.top or is_list(value):
            return value
        if value in self._claimed:
            value = catalogue.base.identity(value)
        self._claimed.add(value)
        self.tensors[port] = value
        return value

    def is_read(self, constant: NodeDef) -> bool:
        """Whether the constant is a frozen variable. Freezing keeps the node that read it."""
        stems = (node.name.rpartition("/")[2] for node in self._readers[constant.name])
        return any(stem == "read" or stem.startswith("ReadVariableOp") for stem in stems)

    def is_followed(self, write: NodeDef) -> bool:
        """Whether any real work waits for this write.

        For an initializer none does: at most a NoOp waits for it, and nothing waits for that.
        """
        return any(
            node.op != "NoOp" or self.is_followed(node) for node in self._readers[write.name]
        )


def _shared_name(node: NodeDef) -> str:
    """Nodes with the same shared name stand for one variable or table."""
    return messages.text_of(node.attributes["shared_name"].s) or node.name
