"""Read a SameDiff file, whether ND4J or ndops wrote it. Nothing that it names is imported."""

from __future__ import annotations

import copy
import functools
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...core.op import Op
from ...core.stock import stock
from ...core.variable import Variable
from ...errors import BAD_CALL, GraphError, OpError
from ...graph import flow_ops
from ...graph.graph import Graph
from ...graph.kept import RUNNABLE, KeptOp
from ...signature.slots import Slots
from ...values import convert, dtypes
from ...values.specs import TensorSpec
from . import legacy
from .arrays import read_array
from .named_arguments import rebuild_op
from .op_hash import op_hash
from .properties import properties_of
from .saving import checksum
from .tables import (
    CUSTOM,
    FORMAT_VERSION,
    LOGIC,
    MAX_BYTES,
    VARIABLE_KINDS,
    Damaged,
    Record,
    read_graph,
)
from .training_config import read_training

Pair = tuple[int, int]
_FLOW_OPS = {
    cls.op_name: cls
    for cls in (
        flow_ops.Switch,
        flow_ops.Merge,
        flow_ops.Enter,
        flow_ops.Exit,
        flow_ops.NextIteration,
        flow_ops.LoopCond,
    )
}
_MALFORMED = (*BAD_CALL, KeyError, AttributeError, RecursionError, MemoryError)


def load_to_show(path: Path) -> Graph:
    """The graph, with a stand-in for each custom op."""
    return load(path, None, False)


def load(
    path: str | os.PathLike[str], custom_ops: Mapping[str, type[Op]] | None, stock_fallback: bool
) -> Graph:
    for custom_id, cls in (custom_ops or {}).items():
        if not (isinstance(cls, type) and issubclass(cls, Op)):
            raise TypeError(f"custom_ops[{custom_id!r}] must be an op class")
    if Path(path).stat().st_size > MAX_BYTES:
        raise GraphError(f"{path} is no SameDiff file: it is larger than 2 GiB")
    data = Path(path).read_bytes()
    try:
        if data.startswith(b"PK\x03\x04"):
            raise Damaged("it is a zip archive, such as Deeplearning4j writes for its own models")
        record = read_graph(data)
        # A loop variable is taken to keep its shape, until its next value shows otherwise.
        shapes: dict[int, Any] = {}
        while True:
            reader = _GraphReader(record, custom_ops, stock_fallback, dict(shapes))
            graph = reader.graph()
            if reader.loop_shapes == shapes:
                return graph
            shapes = reader.loop_shapes
    except OpError as error:
        raise type(error)(f"{path}: {error}") from None
    except _MALFORMED as error:
        cause = (
            error
            if isinstance(error, Damaged)
            else f"its parts do not fit together ({error!r:.200})"
        )
        raise GraphError(f"{path} is damaged, or no SameDiff file: {cause}") from error


def _pair(record: Record) -> Pair:
    return record["first"], record["second"]


@functools.cache
def _by_number() -> dict[tuple[int, int], str]:
    """For a node whose name is missing or unknown."""
    numbers = {(CUSTOM, op_hash(name)): name for name in stock.op_names()}
    return numbers | {
        legacy: name
        for name in stock.op_names()
        if (legacy := stock.op_class(name).descriptor.legacy)
    }


class _GraphReader:
    def __init__(
        self,
        record: Record,
        custom_ops: Mapping[str, type[Op]] | None,
        stock_fallback: bool,
        loop_shapes: dict[int, Any],
    ) -> None:
        self._record, self._custom_ops, self._stock_fallback = record, custom_ops, stock_fallback
        self.loop_shapes = loop_shapes
        self._own = json.loads(record.get("ndops", "{}"))
        if self._own.get("format", 0) > FORMAT_VERSION:
            raise GraphError(f"it has format {self._own['format']}, which needs a newer ndops")
        if "ndops" in record and self._own["checksum"] != checksum(record):
            raise Damaged("its arrays do not match their checksum")
        if "variables" not in record or "nodes" not in record:
            raise Damaged("it has no list of variables and nodes")
        self._declared = {_pair(each["id"]): each for each in record["variables"]}
        self._nodes = {node["id"]: node for node in record["nodes"]}
        self._graph = Graph(seed=self._own.get("seed"))
        self._made: dict[Pair, Variable] = {}
        self._by_name: dict[str, Variable] = {}
        self._kept_nodes: list[tuple[Record, tuple[Variable, ...]]] = []

    def graph(self) -> Graph:
        graph, record = self._graph, self._record
        with graph._hiding():  # names are given out at the end
            for number in self._in_order():
                if number in self._nodes:
                    self._add_node(self._nodes[number])
                elif VARIABLE_KINDS[self._declared[number, 0]["variabletype"]] != "output":
                    self._note((number, 0), self._leaf(self._declared[number, 0]))
        self._close_loops()
        hidden = set(self._own.get("hidden", ()))
        graph._named = {name: each for name, each in self._by_name.items() if name not in hidden}
        graph._losses = tuple(self._by_name[name] for name in record.get("lossVariables", ()))
        graph._draws = convert.integer(self._own.get("draws", 0))
        self._keep_the_rest()
        read_training(graph, record, self._by_name)
        return graph

    def _note(self, pair: Pair, variable: Variable) -> None:
        name = self._declared[pair]["name"]
        if name in self._by_name:
            raise Damaged(f"two variables are named {name!r}")
        variable._name = name
        self._made[pair] = self._by_name[name] = variable

    def _leaf(self, declared: Record) -> Variable:
        name, kind = declared["name"], VARIABLE_KINDS[declared["variabletype"]]
        if kind != "placeholder":
            make = self._graph.variable if kind == "variable" else self._graph.constant
            return make(name, read_array(declared["ndarray"]))
        # Java writes no shape both for a scalar and for an unknown rank.
        shape = np.asarray(declared.get("shape", ()), int).tolist() or (
            () if name in self._own.get("scalars", ()) else None
        )
        return self._graph.placeholder(name, shape, dtypes.from_code(declared["dtype"]))

    def _inputs(self, node: Record) -> list[Pair]:
        return list(map(_pair, node.get("inputPaired", ())))

    def _is_back_edge(self, node: Record, pair: Pair) -> bool:
        source = self._nodes.get(pair[0], {})
        return node.get("opName") == "merge" and (
            source is node or source.get("opName") == "next_iteration"
        )

    def _in_order(self) -> list[int]:
        """The ids of leaves and nodes, rising as far as each node then follows its inputs."""
        ordered: dict[int, None] = {}
        visiting = set()
        waiting = sorted({*self._nodes, *(number for number, _ in self._declared)}, reverse=True)
        while waiting:
            node = self._nodes.get(waiting[-1], {})
            sources = (pair[0] for pair in self._inputs(node) if not self._is_back_edge(node, pair))
            missing = [each for each in sources if each not in ordered]
            if not missing:
                ordered[waiting.pop()] = None
            elif node["id"] in visiting:
                raise Damaged("its nodes form a cycle that is no loop")
            else:
                visiting.add(node["id"])
                waiting += missing
        return list(ordered)

    def _add_node(self, node: Record) -> None:
        pairs = [(node["id"], at) for at in range(len(node.get("outputNames", ())))]
        if not pairs:
            return  # nothing can depend on it
        inputs = [
            self._made[pair] for pair in self._inputs(node) if not self._is_back_edge(node, pair)
        ]
        name = self._declared[pairs[0]]["name"]
        described = self._own.get("ops", {}).get(name)
        is_ours = described is not None and (
            "id" in described or self._class_named(described["op"]) is not None
        )
        if is_ours and self._custom_ops is None and "id" in described:
            outputs = self._kept_outputs(described["id"], inputs, pairs, "it is a custom op")
        elif is_ours:
            try:
                outputs = self._graph.apply(
                    rebuild_op(
                        described, self._by_name, self._custom_ops or {}, self._stock_fallback
                    )
                )
            except OpError as error:
                raise type(error)(f"node {name!r}: {error}") from None
        elif node["opType"] == LOGIC and node.get("opName") in _FLOW_OPS:
            outputs = self._graph.apply(self._flow_op(node, inputs))
        else:
            outputs = self._stock_outputs(node, inputs, pairs)
        if len(outputs) < len(pairs):
            raise Damaged(f"node {name!r} has more outputs than its op")
        for pair, output in zip(pairs, outputs, strict=False):
            self._note(pair, output)
        if not is_ours and name not in self._own.get("hidden", ()):
            self._kept_nodes.append((node, tuple(outputs[: len(pairs)])))

    def _flow_op(self, node: Record, inputs: list[Variable]) -> Op:
        cls = _FLOW_OPS[node["opName"]]
        if cls is flow_ops.Enter:
            stated = properties_of(node)
            frame = (stated.get("frameName") or node.get("extraStrings") or [""])[0]
            return cls.of(inputs[0], frame, bool(stated.get("isConstant", [False])[0]))
        if cls is not flow_ops.Merge:
            return cls.of(*inputs)
        if len(inputs) == len(self._inputs(node)):
            return cls.of(*inputs, None)
        (entered,) = inputs
        if (node["id"], 0) in self._inputs(node):  # Java's loops hold a counter that feeds itself
            return cls.of(entered, entered, None)
        return cls.of(
            entered,
            None,
            entered.spec._replace(shape=self.loop_shapes.get(node["id"], entered.shape)),
        )

    def _close_loops(self) -> None:
        for node in self._nodes.values():
            for pair in self._inputs(node):
                if self._is_back_edge(node, pair) and pair[0] != node["id"]:
                    merged, following = self._made[node["id"], 0], self._made[pair]
                    if not isinstance(merged.op, flow_ops.Merge):
                        raise Damaged("a loop does not close at a merge")
                    merged.op._arguments["other"] = following
                    shape = flow_ops.either_shape(merged.shape, following.shape)
                    if shape != merged.shape:
                        self.loop_shapes[node["id"]] = shape

    def _class_named(self, name: str) -> type[Op] | None:
        try:
            return stock.op_class(name)
        except KeyError:
            return None

    def _stock_outputs(
        self, node: Record, inputs: list[Variable], pairs: Sequence[Pair]
    ) -> Sequence[Variable]:
        # Java loads some legacy numbers as the wrong op, so the name decides where there is one.
        name = node.get("opName", "")
        declared = [dtypes.from_code(self._declared[pair]["dtype"]) for pair in pairs]
        lack = ""
        if name not in RUNNABLE:
            by_number = not name or node["opType"] == CUSTOM
            cls = self._class_named(name) or (
                self._class_named(_by_number().get((node["opType"], node["opNum"]), ""))
                if by_number
                else None
            )
            try:
                if cls is not None:
                    outputs = self._graph.apply(self._stock_op(cls, node, inputs))
                    if len(outputs) >= len(pairs):
                        # Java stores a custom op's result in the dtype that the file declares.
                        return [
                            stock.base.cast(each, dtype)
                            if node["opType"] == CUSTOM
                            and each.dtype != dtype
                            and dtype.kind != "U"
                            else each
                            for each, dtype in zip(outputs, declared, strict=False)
                        ]
                lack = (
                    "ndops has no such op"
                    if cls is None
                    else "its outputs are not those of ndops' op"
                )
            except BAD_CALL as error:
                lack = f"ndops cannot take its arguments ({error})"
        return self._kept_outputs(
            name or f"op {node['opType']}/{node['opNum']}", inputs, pairs, lack
        )

    def _kept_outputs(
        self, name: str, inputs: list[Variable], pairs: Sequence[Pair], lack: str
    ) -> Sequence[Variable]:
        specs = tuple(
            TensorSpec(None, dtypes.from_code(self._declared[pair]["dtype"])) for pair in pairs
        )
        arguments = {"name": name, "inputs": tuple(inputs), "specs": specs, "lack": lack}
        return self._graph.apply(KeptOp._assemble(arguments))

    def _stock_op(self, cls: type[Op], node: Record, inputs: list[Variable]) -> Op:
        if node["opType"] == CUSTOM:
            i_args, t_args, b_args, codes = (
                np.asarray(node.get(field, ())).tolist()
                for field in ("extraInteger", "extraParams", "extraBools", "extraTypes")
            )
            d_args = list(map(dtypes.from_code, codes))
            return cls._from_slots(
                Slots(
                    inputs,
                    i_args,
                    t_args,
                    list(map(bool, b_args)),
                    d_args,
                    node.get("extraStrings", ()),
                )
            )
        return legacy.stand_in(node, inputs) or cls._from_slots(legacy.legacy_slots(node, inputs))

    def _keep_the_rest(self) -> None:
        """Keep what ndops does not interpret, apart from the file's bytes."""
        graph = self._graph
        variables = {}
        for pair, variable in self._made.items():
            declared = self._declared[pair]
            fields = [
                field for field in declared if field.startswith("controlDep") and declared[field]
            ]
            fields += ["ndarray"] * (variable.kind == "placeholder" and "ndarray" in declared)
            if fields:
                variables[variable._serial] = copy.deepcopy(
                    {field: declared[field] for field in fields}
                )
        nodes = [
            (copy.deepcopy(node), tuple(self._made[pair] for pair in self._inputs(node)), outputs)
            for node, outputs in self._kept_nodes
        ]
        graph._kept = {
            "nodes": nodes,
            "variables": variables,
            "names": dict(self._by_name) if nodes else {},
        }
        if "configuration" in self._record:
            graph._kept["configuration"] = self._record["configuration"]
        # A constant in a branch is live only when its control dependency is.
        for pair, variable in self._made.items():
            after = [
                self._by_name[name]
                for name in self._declared[pair].get("controlDeps", ())
                if name in self._by_name
            ]
            if after and variable.kind == "constant":
                graph._after[variable] = tuple(after)
