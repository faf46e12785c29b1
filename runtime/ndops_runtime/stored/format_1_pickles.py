"""Open a graph that was pickled in format 1.

That format stored branches and loops as TensorFlow does, as flat Switch and Merge nodes in frames.
The classes here exist only so that such a pickle finds the names that it refers to.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, cast

from ..formats.flat_steps import Link
from ..formats.model import Leftovers
from ..formats.samediff.nodes_from_java import note_source
from ..formats.samediff.unknown_ops import add_kept
from ..formats.switch_merge import FlatNode, Key, Role, branch_constant, build_flat_graph
from ..ir.branch_values import visible
from ..ir.program import Program
from ..ir.variable import Variable, leaves_in, map_leaves
from ..ops import op as ops
from ..ops import registry
from ..values import dtypes
from .changed_definitions import check_unchanged

_Link = Link  # as such a pickle names it
Switch, Merge, Enter, Exit, NextIteration, LoopCond, KeptOp = (
    type(name, (), {"role": role})
    for name, role in {
        "Switch": "switch",
        "Merge": "merge",
        "Enter": "enter",
        "Exit": "exit",
        "NextIteration": "next_iteration",
        "LoopCond": "loop_cond",
        "KeptOp": "op",
    }.items()
)


def rebuild(program: Program, flat: dict[str, Any]) -> Leftovers:
    kept, after = flat["kept"], dict(flat["after"])
    records = {outputs[0]: (record, inputs) for record, inputs, outputs in kept.get("nodes", ())}
    program.serial = flat["counters"][2]  # the values that are new get later serials
    leaves: dict[Key, Variable] = {}
    plumbing: set[Link] = set()
    for serial, kind, name, _, spec, array in flat["variables"]:
        if kind == "placeholder":
            leaves[Link(serial)] = program.value(kind, name, spec, program.top)
        elif kind != "output":
            leaves[Link(serial)] = program.leaf(kind, name, array)
    nodes = [branch_constant(link, leaves.pop(link), after[link]) for link in after]
    for reference, arguments, state, outputs in flat["ops"]:
        cls, inputs = registry.dereference(reference), leaves_in(arguments, Link)
        role: Role = "op" if issubclass(cls, ops.Op) else vars(cls)["role"]
        build = functools.partial(_add_op, program, cls, arguments, state, records.get(outputs[0]))
        nodes.append(FlatNode(role, inputs, outputs, build, frame=arguments.get("frame") or ""))
        plumbing.update(() if role in ("op", "merge", "exit") else outputs)

    values = build_flat_graph(program, nodes, leaves)
    for serial, _, name, is_named, _, _ in flat["variables"]:
        if (variable := values.get(Link(serial))) is None:
            continue
        program.restored[serial] = variable
        if Link(serial) not in plumbing and not program.is_named(variable):
            variable.serial, variable.label = serial, name
            if is_named:
                program.names[name] = variable
    for _, _, state, outputs in flat["ops"]:
        for name, value in map_leaves(state, values.__getitem__, Link).items():
            object.__setattr__(values[outputs[0]].op, name, value)

    names = {name: link.serial for name, link in kept.get("names", {}).items()}
    configs = {key: kept[key] for key in ("configuration", "trainingConfig") if key in kept}
    return cast(Leftovers, {"variables": kept.get("variables", {}), "names": names, **configs})


def _add_op(
    program: Program,
    cls: type[ops.Op],
    arguments: dict[str, Any],
    state: dict[str, object],
    source: tuple[dict[str, Any], Sequence[Link]] | None,
    inputs: list[Variable],
) -> Sequence[Variable]:
    values = dict(zip(leaves_in(arguments, Link), map(visible, inputs), strict=True))
    given = map_leaves(arguments, values.__getitem__, Link)
    record, links = source or (None, ())
    if cls is KeptOp:
        codes = [dtypes.code_of(spec.dtype) for spec in given["specs"]]
        name, specs, lack = given["name"], given["specs"], given["lack"]
        return add_kept(program, name, given["inputs"], specs, lack, record, codes)
    known = map_leaves(state, lambda link: values.get(link, link), Link)
    check_unchanged(cls, given, 1)
    outputs = program.apply(
        ops.from_checked_arguments(cls, ops.unpickled_arguments(cls, given, 1), known)
    )
    is_same_op = record is not None and cls.op_name != "cast" and set(links) <= values.keys()
    if record is not None and is_same_op and outputs[0].node is not None:
        note_source(outputs[0].node, record, [values[link] for link in links])
    return outputs
