"""Turn a node that Java wrote into an op, and keep its record so that `save` can write it back."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

from ...errors import BAD_CALL
from ...ir.branch_values import visible
from ...ir.nodes import Node
from ...ir.program import Program
from ...ir.variable import Variable, variables_in
from ...ops import op as ops
from ...ops.catalogue import catalogue
from ...ops.op import Op
from ...signature.slots import Slots
from ...values import dtypes
from ...values.specs import TensorSpec
from . import legacy_ops
from .op_hash import op_hash
from .tables import CUSTOM, USER_DEFINED, Record, numbers_in
from .unknown_ops import RUNNABLE, KeptOp, add_kept


class JavaNode(NamedTuple):
    """A node as its file had it, to be written back with all that ndops does not interpret."""

    record: Record
    inputs: Sequence[Variable]
    codes: Sequence[int]
    """The dtypes of the outputs that the file has."""


def note_source(node: Node, record: Record, inputs: Sequence[Variable]) -> None:
    """Keep the record on the node, with the position of each input among the op's arguments.

    If the op ignores one of the inputs, the record could not be written back, and is dropped.
    """
    positions = {variable: at for at, variable in enumerate(variables_in(node.op.arguments))}
    if all(variable in positions for variable in inputs):
        node.source = record, [positions[variable] for variable in inputs]


def as_java_node(node: Node) -> JavaNode | None:
    """The node as it was in the loaded file, or None if it must be written afresh."""
    if isinstance(node.op, KeptOp):
        record = node.op["record"] or {"opType": CUSTOM, "opName": node.op["name"]}
        return JavaNode(record, node.op["inputs"], node.op["codes"])
    if not isinstance(node.source, tuple):
        return None
    record, positions = node.source
    count, arguments = len(record["outputNames"]), list(variables_in(node.op.arguments))
    if any(output.uses for output in node.outputs[count:]):
        return None
    codes = [dtypes.code_of(output.dtype) for output in node.outputs[:count]]
    return JavaNode(record, [arguments[at] for at in positions], codes)


def class_named(name: str) -> type[Op] | None:
    try:
        return catalogue.op_class(name)
    except KeyError:
        return None


@functools.cache
def _names_by_number() -> dict[tuple[int, int], str]:
    """Op names by opType and opNum, for a node whose name is missing or unknown."""
    numbers = {(CUSTOM, op_hash(name)): name for name in catalogue.op_names()}
    return numbers | {
        number: name
        for name in catalogue.op_names()
        if (number := catalogue.op_class(name).descriptor.legacy)
    }


def _class_of(record: Record) -> type[Op] | None:
    # Java loads some legacy numbers as the wrong op, so the name decides where there is one.
    name = record.get("opName", "")
    cls = class_named(name)
    if cls is None and (not name or record["opType"] == CUSTOM):
        return class_named(_names_by_number().get((record["opType"], record["opNum"]), ""))
    return cls


def add_java_node(program: Program, java_node: JavaNode) -> Sequence[Variable]:
    """Add the catalogue's op if it accepts the node, and a KeptOp otherwise. Return the outputs."""
    record, inputs = java_node.record, list(map(visible, java_node.inputs))
    name = record.get("opName") or f"op {record['opType']}/{record['opNum']}"
    specs = [TensorSpec(None, dtypes.from_code(code)) for code in java_node.codes]
    lack = ""
    if record["opType"] == USER_DEFINED:
        lack = "it is an op of the file's author, whose code is in Java"
    elif name not in RUNNABLE:
        cls, lack = _class_of(record), "ndops has no such op"
        if cls is not None:
            try:
                with program.all_or_nothing():
                    return _add_from_catalogue(
                        program, _catalogue_op(cls, record, inputs), record, inputs, specs
                    )
            except BAD_CALL as error:
                lack = f"ndops cannot take its arguments ({error})"
    return add_kept(program, name, inputs, specs, lack, record, java_node.codes)


def _add_from_catalogue(
    program: Program, op: Op, record: Record, inputs: list[Variable], specs: list[TensorSpec]
) -> Sequence[Variable]:
    outputs = list(program.apply(op))
    if len(outputs) < len(specs):
        raise ValueError(f"the file gives it {len(specs)} outputs, and ndops {len(outputs)}")
    node = outputs[0].node
    # Java stores a custom op's result in the dtype that the file declares.
    for at, spec in enumerate(specs if record["opType"] == CUSTOM else ()):
        if outputs[at].dtype != spec.dtype and spec.dtype.kind != "U":
            outputs[at], node = catalogue.base.cast(outputs[at], spec.dtype), None
    if node is not None:
        note_source(node, record, inputs)
    return outputs


def _catalogue_op(cls: type[Op], record: Record, inputs: list[Variable]) -> Op:
    if record["opType"] != CUSTOM:
        slots = legacy_ops.legacy_slots(record, inputs)
        return legacy_ops.substitute_op(record, inputs) or ops.from_slots(cls, slots)
    slots = Slots(
        inputs,
        i_args=numbers_in(record, "extraInteger"),
        t_args=numbers_in(record, "extraParams"),
        b_args=list(map(bool, numbers_in(record, "extraBools"))),
        d_args=list(map(dtypes.from_code, numbers_in(record, "extraTypes"))),
        s_args=record.get("extraStrings", ()),
    )
    return ops.from_slots(cls, slots)
