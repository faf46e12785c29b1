"""Write a graph as the flat list of variables and nodes that Java runs.

Branches and loops become switches, merges and frames, which `formats/switch_merge.py` describes.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ...errors import GraphError
from ...ir.nodes import Block, Node
from ...ir.structural_ops import Absent, BuiltIn, Cond, Taken, While
from ...ir.variable import Variable, stored_array
from ...ops import op as ops
from ...ops.gradient_shapes import CheckedGradient
from ...ops.op import Op
from ...signature import binding
from ...signature.slots import Slots
from ...transforms.pruning import head_and_rest
from ...values import dtypes
from ...values.types import Array, DType
from ..model import Model
from .arrays import code_in_file, to_file_dtype, write_array
from .nodes_from_java import as_java_node
from .op_fields import op_fields
from .op_hash import op_hash
from .properties import property_records
from .tables import CUSTOM, LOGIC, USER_DEFINED, VARIABLE_KINDS, Record

_FLOW_NUMBERS = {"switch": 30, "merge": 60, "next_iteration": 80, "exit": 90, "enter": 100}
_SUFFIX = re.compile(r":\d+$")
_VALUE_LISTS = ("controlDeps", "controlDepsForVar", "varControlDeps")
_NODE_LISTS = ("controlDepForOp", "controlDepFor")


class _Port(NamedTuple):
    """A variable of the file."""

    node: int
    at: int
    code: int
    name: str


_Scope: TypeAlias = dict[Variable, _Port]
"""The port of each value, as the nodes in one part of the graph see it."""
_Gate: TypeAlias = Callable[[_Port], _Port]


class _InnerScope(_Scope):
    """A branch, a loop's frame, or its body.

    A value from outside must come in through `gate`, which adds a switch or an enter.
    """

    def __init__(self, parent: _Scope, gate: _Gate) -> None:
        self._parent, self._gate = parent, gate

    def __missing__(self, variable: Variable) -> _Port:
        return self.setdefault(variable, self._gate(self._parent[variable]))


class NodeWriter:
    def __init__(self, model: Model, names: Mapping[Variable, str]) -> None:
        self.variables: list[Record] = []
        self.nodes: list[Record] = []
        self.warnings: list[str] = []
        self.losses = [names[loss] for loss in model.program.losses]
        self._names, self._leftovers, self._top = names, model.leftovers, model.program.top
        self._ids = itertools.count(1)
        self._taken = set(names.values())
        self._node_names: set[str] = set()
        self._loops = itertools.count()
        self._root: _Scope = {}
        for variable in names:
            if variable.kind != "output":
                self._root[variable] = self._add_leaf(variable)
            is_fed_complex = variable.kind == "placeholder" and variable.dtype.kind == "c"
            if is_fed_complex or dtypes.is_narrow(variable.dtype):
                self.warnings.append(f"node {names[variable]!r}: Java has no {variable.dtype}")
        self._add_nodes(self._top.nodes, self._root)
        self._keep_control_dependencies()

    # Records

    def _spare_name(self, stem: str) -> str:
        names = (f"ndops/{stem}_{number}" for number in itertools.count(len(self._taken)))
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name

    def _add_variable(self, port: _Port, kind: str, **more: object) -> _Port:
        record = {
            "id": {"first": port.node, "second": port.at},
            "name": port.name,
            "dtype": port.code,
            "device": -1,
            "variabletype": VARIABLE_KINDS.index(kind),
        }
        self.variables.append(record | more)
        return port

    def _add_array(self, name: str, kind: str, array: Array) -> _Port:
        is_unsigned = array.size and array.dtype.name in ("uint32", "uint64")
        if is_unsigned or array.dtype.kind == "c":
            self.warnings.append(f"node {name!r}: Java cannot load an array of {array.dtype}")
        if array.ndim > 32:
            self.warnings.append(f"node {name!r}: Java cannot load an array of {array.ndim} axes")
        port = _Port(next(self._ids), 0, code_in_file(array.dtype), name)
        return self._add_variable(port, kind, ndarray=write_array(to_file_dtype(array)))

    def _add_leaf(self, variable: Variable) -> _Port:
        name, array = self._names[variable], stored_array(variable)
        if array is None:
            port = _Port(next(self._ids), 0, code_in_file(variable.dtype), name)
            sizes = [-1 if size is None else size for size in variable.shape or ()]
            more = {} if variable.shape is None else {"shape": sizes}
            return self._add_variable(port, variable.kind, **more)
        kind = "variable" if variable.trainable else "constant"  # Java trains every variable
        try:
            return self._add_array(name, kind, array)
        except ValueError as error:
            raise GraphError(f"cannot save {variable!r}: {error}") from None

    def _add_record(
        self, fields: Record, inputs: Sequence[_Port], names: Sequence[str], codes: Sequence[int]
    ) -> list[_Port]:
        number = next(self._ids)
        ports = [
            self._add_variable(_Port(number, at, code, names[at]), "output")
            for at, code in enumerate(codes)
        ]
        wiring = {
            "id": number,
            "name": self._node_name(fields.get("name"), names),
            "input": [],
            "inputPaired": [{"first": port.node, "second": port.at} for port in inputs],
            "output": [number] * len(names),  # only its length is read
            "outputNames": list(names),
            "outputTypes": list(codes),
        }
        self.nodes.append({"device": -1, "scope_name": "", "properties": []} | fields | wiring)
        return ports

    def _node_name(self, in_file: str | None, outputs: Sequence[str]) -> str:
        """Choose a name that Java cannot mistake.

        Java takes a variable with a node's name to be its output, and "x:1" to be an output of "x".
        """
        wanted = [outputs[0]] if len(outputs) == 1 else []
        if in_file is not None and (in_file in outputs or in_file not in self._taken):
            wanted.insert(0, in_file)
        free = (one for one in wanted if one not in self._node_names and not _SUFFIX.search(one))
        name = next(free, None) or self._spare_name("node")
        self._node_names.add(name)
        return name

    def _add_flow(
        self, role: str, inputs: Sequence[_Port], name: str = "", more: Record | None = None
    ) -> list[_Port]:
        fields = {"opType": LOGIC, "opNum": _FLOW_NUMBERS[role], "opName": role} | (more or {})
        names = [name or self._spare_name(role)]
        names += [self._spare_name(role)] if role == "switch" else []
        return self._add_record(fields, inputs, names, [inputs[0].code] * len(names))

    def _keep_control_dependencies(self) -> None:
        """Write back the loaded file's control dependencies, outside branches and loops."""
        outer = {
            value.serial: name for value, name in self._names.items() if value.block is self._top
        }
        current = {
            name: outer[serial]
            for name, serial in self._leftovers.get("names", {}).items()
            if serial in outer
        }
        kept = self._leftovers.get("variables", {})
        fields = {outer[serial]: kept[serial] for serial in kept.keys() & outer.keys()}
        outer_names = set(outer.values())
        nodes = {node["name"] for node in self.nodes if node["outputNames"][0] in outer_names}
        for record in self.variables:
            record |= fields.get(record["name"], {})
        for record in (*self.variables, *self.nodes):
            is_outer = "outputNames" not in record or record["name"] in nodes
            for field in record.keys() & _VALUE_LISTS:
                record[field] = [
                    current[name] for name in record[field] if is_outer and name in current
                ]
            for field in record.keys() & _NODE_LISTS:
                record[field] = [name for name in record[field] if is_outer and name in nodes]

    # Nodes

    def _add_nodes(self, nodes: Sequence[Node], scope: _Scope) -> None:
        for node in nodes:
            if isinstance(node.op, Cond):
                self._add_cond(node, node.op, scope)
            elif isinstance(node.op, While):
                self._add_loop(node, node.op, scope)
            else:
                # A node with no input cannot be gated. It lies outside, and its output is gated.
                home = scope if node.inputs else self._root
                home.update(zip(node.outputs, self._add_op(node, scope), strict=False))

    def _add_op(self, node: Node, scope: _Scope) -> list[_Port]:
        names = [self._names[output] for output in node.outputs]
        # One gated input confines a node to its branch, so constants beside it need no gate.
        has_other = any(variable.kind != "constant" for variable in node.inputs)

        def port(variable: Variable) -> _Port:
            is_free = has_other and variable.kind == "constant"
            return (self._root if is_free else scope)[variable]

        if (java_node := as_java_node(node)) is not None:
            inputs, count = list(map(port, java_node.inputs)), len(java_node.codes)
            return self._add_record(java_node.record, inputs, names[:count], java_node.codes)
        codes = [code_in_file(output.dtype) for output in node.outputs]
        if isinstance(node.op, Absent):
            return [self._add_array(names[0], "constant", np.zeros((), node.outputs[0].dtype))]
        if isinstance(node.op, (Taken, CheckedGradient)):
            return self._add_record(
                _custom_op_fields("identity"), [port(node.op["x"])], names, codes
            )
        if isinstance(node.op, BuiltIn):
            fields = op_fields(node.call, Slots())
        elif ops.overrides(node.op, "compute"):  # Java must not run the catalogue's op in its place
            fields = {"opType": USER_DEFINED, "opNum": -1, "opName": node.op.custom_id}
        else:
            try:
                slots = ops.slots_of(node.call)
                inputs = self._java_inputs(node.call, slots, port)
                return self._add_record(op_fields(node.call, slots), inputs, names, codes)
            except ValueError as error:
                if ops.is_from_catalogue(node.call):  # a user's op need not fit into slots
                    self.warnings.append(f"node {names[0]!r}: Java cannot run it ({error})")
                fields = op_fields(node.call, Slots())
        return self._add_record(fields, list(map(port, node.inputs)), names, codes)

    def _java_inputs(self, op: Op, slots: Slots, port: Callable[[Variable], _Port]) -> list[_Port]:
        """The inputs as Java needs them: options as constants, and operands cast to one dtype."""
        arguments = ops.arguments_of(op)
        values = binding.for_rule(op.descriptor, arguments)
        wanted: dict[int, DType] = {}
        for parameter in op.descriptor.parameters:
            value, spec = arguments[parameter.name], values[parameter.name]
            if parameter.kind == "tensor" and value is not None:
                pairs = zip(value, spec, strict=True) if parameter.many else [(value, spec)]
                wanted |= {id(x): own.dtype for x, own in pairs if own.dtype.kind != "U"}
        inputs = []
        for x in slots.inputs:
            dtype = wanted.get(id(x), x.dtype)
            if isinstance(x, np.ndarray):
                inputs.append(
                    self._add_array(self._spare_name("option"), "constant", x.astype(dtype))
                )
            elif not isinstance(x, Variable):
                raise ValueError("it is given a TensorList")
            elif x.dtype == dtype:
                inputs.append(port(x))
            else:
                code, name = code_in_file(dtype), self._spare_name("cast")
                fields = _custom_op_fields("cast") | {"extraInteger": [code]}
                inputs += self._add_record(fields, [port(x)], [name], [code])
        return inputs

    def _add_cond(self, node: Node, op: Cond, scope: _Scope) -> None:
        results = []
        for block, gate in zip(node.blocks, self._switches(scope[op["predicate"]]), strict=True):
            branch = _InnerScope(scope, gate)
            self._add_nodes(block.nodes, branch)
            results.append([branch[result] for result in block.results])
        for output, if_true, if_false in zip(node.outputs, *results, strict=True):
            (scope[output],) = self._add_flow("merge", [if_false, if_true], self._names[output])

    def _add_loop(self, node: Node, op: While, scope: _Scope) -> None:
        """Each value that the loop reads from outside becomes a loop variable that never changes.

        Java needs that, because its switch, merge and identity find only values of the current
        trip, and a node whose inputs all come from outside runs only on the first trip.
        """
        block: Block = node.blocks[0]
        frame_name = f"while_{next(self._loops)}"
        properties = property_records({"frameName": frame_name, "isConstant": False})
        merges: dict[_Port, Record] = {}

        def enter_frame(port: _Port, name: str = "") -> _Port:
            more = {"properties": properties, "extraStrings": [frame_name]}
            is_misread = _SUFFIX.search(port.name)  # by enter, as the name without it
            first = self._add_flow("enter", [self._alias(port) if is_misread else port], more=more)
            (merged,) = self._add_flow("merge", first, name)
            merges[merged] = self.nodes[-1]
            return merged

        frame = _InnerScope(scope, enter_frame)
        for parameter, start in zip(block.parameters, op["initial"], strict=True):
            frame[parameter] = enter_frame(scope[start], self._names[parameter])
        head, rest = head_and_rest(block.nodes, block)
        self._add_nodes(head, frame)
        into_body, out_of_loop = self._switches(frame[block.results[0]])
        body = _InnerScope(frame, into_body)
        for parameter, output in zip(block.parameters, node.outputs, strict=True):
            done = out_of_loop(frame[parameter])
            (scope[output],) = self._add_flow("exit", [done], self._names[output])
        self._add_nodes(rest, body)
        pairs = zip(block.parameters, block.results[1:], strict=True)
        following = {frame[parameter]: body[result] for parameter, result in pairs}
        for merged, merge in merges.items():
            (again,) = self._add_flow(
                "next_iteration", [following.get(merged) or into_body(merged)]
            )
            merge["inputPaired"].append({"first": again.node, "second": 0})

    def _alias(self, port: _Port) -> _Port:
        name = self._spare_name("identity")
        return self._add_record(_custom_op_fields("identity"), [port], [name], [port.code])[0]

    def _switches(self, predicate: _Port) -> tuple[_Gate, _Gate]:
        """The gates to the true side and to the false one. They share one switch for each value."""
        predicate = self._alias(predicate)  # Java's switch garbles its own predicate
        switch = functools.cache(lambda port: self._add_flow("switch", [port, predicate]))
        return lambda port: switch(port)[1], lambda port: switch(port)[0]


def _custom_op_fields(name: str) -> Record:
    return {"opType": CUSTOM, "opNum": op_hash(name), "opName": name}
