"""ndops' own description of a graph, which lies in a field of the file that Java does not read.

Java gets a lowered copy of the graph. This record restores the graph as the user built it. From the
rest of the file it takes only the arrays, and the nodes that Java itself wrote.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...errors import GraphError, OpError
from ...ir.nodes import Node
from ...ir.program import Program
from ...ir.structural_ops import Cond, While
from ...ir.training_roles import roles_of, set_roles
from ...ir.variable import Variable
from ...ops import op as ops
from ...ops.op import Op
from ...signature.nd4j_conventions import FORMAT_VERSION, follows_nd4j
from ...values import convert, dtypes
from ...values.specs import TensorSpec
from ...values.types import DType
from ..flat_steps import Rebuilder, steps
from .arrays import from_file_dtype, read_array
from .named_arguments import describe_op, from_json, rebuild_op, to_json, variable_names_in
from .nodes_from_java import JavaNode, add_java_node, as_java_node
from .tables import Damaged, Record
from .unknown_ops import add_kept

Json = dict[str, Any]


class CustomOps(NamedTuple):
    """How a load finds the classes of custom ops."""

    by_id: Mapping[str, type[Op]]
    stock_fallback: bool = False
    stand_ins: bool = False
    """Whether to load custom ops as stand-ins that cannot run, as for showing a graph."""


def own_record(program: Program, names: Mapping[Variable, str]) -> Json:
    """`names` gives every value's name in the file, in the order in which the values were made."""
    leaves = {}
    for variable, name in names.items():
        if variable.kind != "output":
            try:
                spec = to_json(variable.spec, names.__getitem__)
                leaves[name] = [variable.kind, spec, variable.spec.value is None]
            except ValueError as error:
                raise GraphError(f"cannot save {variable!r}: {error}") from None
    listed: list[Json] = []
    for step in steps(program.top):
        if isinstance(step, Node):
            listed.append(_describe_node(step, names))
        elif step[0] == "close":
            listed.append({"close": [names[result] for result in step[1].results]})
        elif parameters := step[1].parameters:
            specs = to_json([parameter.spec for parameter in parameters], names.__getitem__)
            listed.append({"open": specs, "outputs": [names[value] for value in parameters]})
        else:
            listed.append({"open": None})
    return {
        "format": FORMAT_VERSION,
        "seed": program.seed,
        "draws": program.draws,
        "values": list(names.values()),
        "hidden": [name for variable, name in names.items() if not program.is_named(variable)],
        "losses": [names[loss] for loss in program.losses],
        "roles": {
            role: to_json(value, names.__getitem__) for role, value in roles_of(program).items()
        },
        "leaves": leaves,
        "steps": listed,
    }


def _describe_node(node: Node, names: Mapping[Variable, str]) -> Json:
    outputs = {"outputs": [names[output] for output in node.outputs]}
    if (java_node := as_java_node(node)) is not None:
        inputs = [names[variable] for variable in java_node.inputs]
        return {"foreign": inputs, "codes": list(java_node.codes), **outputs}
    try:
        described = describe_op(node.op, node.call, names.__getitem__)
        specs = to_json([output.spec for output in node.outputs], names.__getitem__)
    except ValueError as error:
        raise GraphError(f"node {node.name!r}: {error}") from None
    if node.source is not None:
        described["source"] = node.source
    return described | outputs | ({"specs": specs} if "id" in described else {})


def add_described(
    program: Program,
    described: Json,
    values: Mapping[str, Variable],
    custom: CustomOps,
    specs: Sequence[TensorSpec],
    version: int,
) -> Sequence[Variable]:
    """Add the op that `describe_op` described. `specs` are those that a custom op had."""
    if custom.stand_ins and "id" in described:
        inputs = [values[name] for name in variable_names_in([*described["arguments"].values()])]
        return add_kept(program, described["id"], inputs, specs, "it is a custom op")
    op = rebuild_op(described, values, custom.by_id, custom.stock_fallback, version)
    is_old_definition = follows_nd4j(version) and op.descriptor.weak_inputs and specs
    outputs = program.apply(_in_stored_dtype(op, specs[0].dtype) if is_old_definition else op)
    node, seed = outputs[0].node, described.get("stock", {}).get("arguments", {}).get("seed")
    if node is not None and node.call is not node.op and seed is not None:
        # A linked op has no parameter for the seed, so it goes to the catalogue's op.
        ops.arguments_of(node.call)["seed"] = convert.integer(seed)
    return outputs


def _in_stored_dtype(op: Op, dtype: DType) -> Op:
    """In formats 1 and 2, a wider float among a definition's inputs did not widen its result."""
    if not dtypes.is_float(dtype) or op.output_specs()[0].dtype == dtype:
        return op
    inputs = {name: op.arguments[name] for name in op.descriptor.weak_inputs}
    floats = {name: x for name, x in inputs.items() if x is not None and dtypes.is_float(x.dtype)}
    return op.replace(**{name: x.astype(dtype) for name, x in floats.items()})


def read_own(program: Program, own: Json, file: Record, custom: CustomOps) -> dict[str, Variable]:
    """Build the graph, and give each value by its name in the file."""
    declared = {entry["name"]: entry for entry in file["variables"]}
    records = {node["outputNames"][0]: node for node in file["nodes"]}
    values: dict[str, Variable] = {}
    for name, (kind, spec, may_change) in own["leaves"].items():
        spec = from_json(spec, values)
        if kind == "placeholder":
            values[name] = program.value(kind, name, spec, program.top)
        else:
            array = from_file_dtype(
                read_array(declared[name]["ndarray"], is_trusted=True), spec.dtype
            )
            values[name] = program.leaf(kind, name, array, may_change)
    rebuilder = Rebuilder(program)
    for step in own["steps"]:
        names = step.get("outputs", ())
        try:
            outputs = _take_step(program, rebuilder, step, values, records, custom, own["format"])
        except OpError as error:
            raise type(error)(f"node {next(iter(names), '')!r}: {error}") from None
        if len(outputs) != len(names):
            raise GraphError(f"node {names[0]!r} had {len(names)} outputs, and has {len(outputs)}")
        values.update(zip(names, outputs, strict=True))
    if program.block is not program.top:
        raise Damaged("a block of its graph is never closed")
    set_roles(program, {role: from_json(value, values) for role, value in own["roles"].items()})
    for serial, name in enumerate(own["values"], program.serial + 1):
        values[name].serial = program.serial = serial
    return values


def _take_step(
    program: Program,
    rebuilder: Rebuilder,
    step: Json,
    values: Mapping[str, Variable],
    records: Mapping[str, Record],
    custom: CustomOps,
    version: int,
) -> Sequence[Variable]:
    if "open" in step:
        return rebuilder.open(from_json(step["open"], values))
    if "close" in step:
        rebuilder.close([values[name] for name in step["close"]])
        return ()
    if "foreign" in step:
        inputs = [values[name] for name in step["foreign"]]
        return add_java_node(program, JavaNode(records[step["outputs"][0]], inputs, step["codes"]))
    if step.get("built_in") in (Cond.op_name, While.op_name):
        return rebuilder.add_flow(rebuild_op(step, values, {}, False, version)).outputs
    specs = from_json(step.get("specs", []), values)
    outputs = add_described(program, step, values, custom, specs, version)
    if "source" in step and outputs[0].node is not None:
        outputs[0].node.source = step["source"]
    return outputs
