"""Write a graph as a SameDiff file."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import uuid
import warnings
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.op import Op
from ...core.variable import Variable, ancestors, ops_of
from ...errors import GraphError, OpError
from ...graph.flow_ops import Enter, FlowOp
from ...signature import binding
from ...signature.binding import is_variable, variables_in
from ...signature.slots import Slots
from ...values import dtypes
from ...values.types import Array, DType
from . import java_support, tables
from .arrays import write_array
from .legacy import legacy_fields, legacy_identity
from .named_arguments import describe_op
from .op_hash import op_hash
from .properties import flag, java_properties, text
from .tables import CUSTOM, FORMAT_VERSION, LOGIC, VARIABLE_KINDS, Record
from .training_config import training_fields

if TYPE_CHECKING:
    from ...graph.graph import Graph

_NAME_LISTS = (
    "controlDeps",
    "controlDepForOp",
    "controlDepsForVar",
    "varControlDeps",
    "controlDepFor",
)


def save(graph: Graph, path: str | os.PathLike[str]) -> None:
    with graph._lock:
        variables = ancestors(graph)
        arrays = [each._value for each in variables if each._value is not None]
        arrays += [each for state in graph._training.states.values() for each in state.values()]
        size = sum(each.nbytes for each in arrays if each.dtype.kind != "U")
        too_large = GraphError(f"the graph holds {size:,} bytes, and a SameDiff file 2 GiB at most")
        if size > tables.MAX_BYTES:
            raise too_large
        writer = _GraphWriter(graph, variables)
        record = writer.record()
    try:
        data = tables.write_graph(record, size + 1024 * len(variables))
    except OverflowError:
        raise too_large from None
    for warning in writer.warnings:
        warnings.warn(warning, stacklevel=3)
    _replace(Path(path).resolve(), data)


def _replace(path: Path, data: bytearray) -> None:
    """Write beside the file, then rename, so that the old file stays whole until the new one is."""
    draft = path.with_name(f".{uuid.uuid4().hex}.ndops-draft")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def checksum(record: Record) -> int:
    """Of the values in a graph's arrays, whose damage nothing else would show."""
    arrays = [each["ndarray"] for each in record.get("variables", ()) if "ndarray" in each]
    arrays += [
        each
        for state in record.get("updaterState", ())
        for each in state.get("updaterStateValues", ())
    ]
    value = 0
    for array in arrays:
        value = zlib.crc32(array.get("buffer", b""), value)
    return value


class _GraphWriter:
    def __init__(self, graph: Graph, variables: Sequence[Variable]) -> None:
        self._graph = graph
        self.warnings: list[str] = []
        self._variables: list[Record] = []
        self._nodes: list[Record] = []
        self._described: dict[str, Any] = {}
        self._hidden: list[str] = []
        self._last_id = 0
        self._kept_nodes = {
            outputs[0]: (node, inputs, outputs)
            for node, inputs, outputs in graph._kept.get("nodes", ())
        }
        # A kept node's record stands for the op, and for the cast to the dtype that it declares.
        absorbed = {
            each
            for _, inputs, outputs in self._kept_nodes.values()
            for output in outputs
            for each in (output, *variables_in(output.op._arguments))
            if each not in inputs and each.op
        }
        self._ops = ops_of(each for each in variables if each not in absorbed)
        self._names = {
            each: each.name if graph._named.get(each.name) is each else self._hidden_name()
            for each in variables
        }
        groups: list[tuple[Variable, ...]] = [(each,) for each in variables if each.op is None]
        groups += [op._outputs or () for op in self._ops] + [
            each[2] for each in self._kept_nodes.values()
        ]
        self._ids: dict[Variable, tuple[int, int]] = {}
        for group in sorted(groups, key=lambda group: group[0]._serial):
            group_id = self._next_id()
            self._ids |= {each: (group_id, at) for at, each in enumerate(group)}

    def _next_id(self) -> int:
        self._last_id += 1
        return self._last_id

    def _hidden_name(self) -> str:
        name = f"ndops/{len(self._hidden)}"
        while name in self._graph._named:
            name += "_"
        self._hidden.append(name)
        return name

    def record(self) -> Record:
        graph = self._graph
        for variable in self._ids:
            self._add_variable(variable)
        for op in self._ops:
            self._add_op(op)
        for node, inputs, outputs in self._kept_nodes.values():
            self._add_node(self._renamed(node), [self._ids[each] for each in inputs], outputs)
        record = {
            "id": 119,
            "variables": self._variables,
            "nodes": self._nodes,
            "outputs": [],
            "configuration": graph._kept.get("configuration", {"outputMode": 3}),
            "placeholders": [each.name for each in graph.placeholders],
            "lossVariables": [self._names[each] for each in graph.loss_variables],
            **training_fields(graph),
        }
        own = {
            "format": FORMAT_VERSION,
            "checksum": checksum(record),
            "seed": graph._seed,
            "draws": graph._draws,
            "hidden": self._hidden,
            "scalars": [each.name for each in graph.placeholders if each.shape == ()],
            "ops": self._described,
        }
        return record | {"ndops": json.dumps(own, separators=(",", ":"))}

    def _renamed(self, kept: Record) -> Record:
        """A kept record, with the names in it as they are now."""
        now = self._graph._kept.get("names", {})
        lists = {
            field: [self._names.get(now.get(name), name) for name in kept[field]]
            for field in _NAME_LISTS
            if field in kept
            and field not in ("controlDepForOp", "controlDepFor")  # these name nodes
        }
        return kept | lists

    def _add_variable(self, variable: Variable) -> None:
        try:
            record = self._add_tensor(
                self._ids[variable],
                self._names[variable],
                variable.kind,
                variable.dtype,
                variable._value,
            )
        except ValueError as error:
            raise GraphError(f"cannot save {variable!r}: {error}") from None
        if variable.kind == "placeholder" and variable.shape is not None:
            record["shape"] = [-1 if size is None else size for size in variable.shape]
        record |= self._renamed(self._graph._kept.get("variables", {}).get(variable._serial, {}))

    def _add_tensor(
        self, pair: tuple[int, int], name: str, kind: str, dtype: DType, value: Array | None = None
    ) -> Record:
        record = {
            "id": _pair(pair),
            "name": name,
            "dtype": dtypes.code_of(dtype),
            "device": -1,
            "variabletype": VARIABLE_KINDS.index(kind),
        }
        if value is not None:
            record["ndarray"] = write_array(value)
            if value.size and dtype.name in ("uint32", "uint64"):
                self.warnings.append(f"node {name!r}: Java cannot load an array of {dtype}")
        self._variables.append(record)
        return record

    def _add_node(
        self, fields: Record, inputs: Sequence[tuple[int, int]], outputs: Sequence[Variable]
    ) -> None:
        names, codes = (
            [self._names[each] for each in outputs],
            [dtypes.code_of(each.dtype) for each in outputs],
        )
        self._nodes.append(_node(fields, self._ids[outputs[0]][0], inputs, names, codes))

    def _add_op(self, op: Op) -> None:
        outputs = op._outputs or ()
        name = self._names[outputs[0]]
        if isinstance(op, FlowOp):
            self._add_node(
                _flow_fields(op), [self._ids[each] for each in variables_in(op._arguments)], outputs
            )
            return
        try:
            self._described[name] = describe_op(op, self._names.__getitem__)
        except GraphError as error:
            raise GraphError(f"node {name!r}: {error}") from None
        declared = op._declared()
        trouble = java_support.trouble_with(op, declared)
        try:
            slots = declared._slots()
            inputs = self._java_inputs(declared, slots)
        except (OpError, ValueError) as error:
            slots, trouble = Slots(), f"Java cannot run it ({error})"
            inputs = [self._ids[each] for each in variables_in(op._arguments)]
        if trouble:
            self.warnings.append(f"node {name!r}: {trouble}")
        self._add_node(_op_fields(declared, slots), inputs, outputs)

    def _java_inputs(self, op: Op, slots: Slots) -> list[tuple[int, int]]:
        """The inputs as Java needs them: options as constants, and operands cast to one dtype."""
        values = binding.for_rule(op.descriptor, op._arguments)
        wanted: dict[int, DType] = {}
        for parameter in op.descriptor.parameters:
            value, spec = op._arguments[parameter.name], values[parameter.name]
            if parameter.kind == "tensor" and value is not None:
                pairs = zip(value, spec, strict=True) if parameter.many else [(value, spec)]
                wanted |= {id(each): own.dtype for each, own in pairs if own.dtype.kind != "U"}
        inputs = []
        for each in slots.inputs:
            dtype = wanted.get(id(each), each.dtype)
            if not is_variable(each):
                if not isinstance(each, np.ndarray):
                    raise ValueError("it is given a TensorList")
                inputs.append((self._next_id(), 0))
                self._add_tensor(
                    inputs[-1], self._hidden_name(), "constant", dtype, each.astype(dtype)
                )
            elif each.dtype == dtype:
                inputs.append(self._ids[each])
            else:
                inputs.append((self._next_id(), 0))
                name, code = self._hidden_name(), dtypes.code_of(dtype)
                self._add_tensor(inputs[-1], name, "output", dtype)
                fields = {
                    "opType": CUSTOM,
                    "opNum": op_hash("cast"),
                    "opName": "cast",
                    "extraInteger": [code],
                }
                self._nodes.append(_node(fields, inputs[-1][0], [self._ids[each]], [name], [code]))
        return inputs


def _pair(pair: tuple[int, int]) -> Record:
    return {"first": pair[0], "second": pair[1]}


def _node(
    fields: Record,
    node_id: int,
    inputs: Sequence[tuple[int, int]],
    names: Sequence[str],
    codes: Sequence[int],
) -> Record:
    wiring = {
        "id": node_id,
        "input": [],
        "inputPaired": list(map(_pair, inputs)),
        "output": [node_id] * len(names),  # only its length is read
        "outputNames": names,
        "outputTypes": codes,
    }
    return {"name": names[0], "device": -1, "scope_name": "", "properties": []} | fields | wiring


def _flow_fields(op: FlowOp) -> Record:
    fields: Record = {"opType": LOGIC, "opNum": op.number, "opName": op.op_name}
    if isinstance(op, Enter):
        frame, is_constant = op._arguments["frame"], op._arguments["is_constant"]
        fields["properties"] = [text("frameName", frame), flag("isConstant", is_constant)]
        fields["extraStrings"] = [frame]
    return fields


def _op_fields(op: Op, slots: Slots) -> Record:
    if (identity := legacy_identity(op)) and slots.inputs:
        op_type, number, name = identity
        return {
            "opType": op_type,
            "opNum": number,
            "opName": name,
            **legacy_fields(op_type, slots),
        }
    is_stock = op._generated_class().custom_id is None
    return {
        "opType": CUSTOM,
        "opNum": op_hash(op.op_name),
        "opName": java_support.CLASS_NAMES.get(op.op_name, op.op_name),
        "extraInteger": slots.i_args,
        "extraParams": slots.t_args,
        "extraBools": slots.b_args,
        "extraTypes": list(map(dtypes.code_of, slots.d_args)),
        "extraStrings": slots.s_args,
        "properties": java_properties(op.op_name, slots) if is_stock and slots.inputs else [],
    }
