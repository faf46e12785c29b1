"""Write a graph as a SameDiff file."""

from __future__ import annotations

import itertools
import json
import os
import warnings
from collections.abc import Container, Iterator, Mapping

from ...errors import GraphError
from ...ir.program import Program
from ...ir.variable import Variable
from ...values import convert
from .. import file_names
from ..atomic_write import replace_file
from ..flat_steps import values_of
from ..model import Model
from . import checksums, tables
from .java.lowering import Lowering
from .ndops_record import own_record
from .node_writer import NodeWriter
from .nodes_from_java import as_java_node
from .resume_record import resume_fields
from .training_config import config_fields, training_troubles


def save(model: Model, path: str | os.PathLike[str], java: str = "warn") -> None:
    java = convert.choice(java, "warn", "strict", "ignore")
    target = file_names.target_for(path, file_names.SAMEDIFF)
    program = model.program
    with program.lock:
        if program.block is not program.top:
            raise GraphError("a graph cannot be saved while a branch or a loop is being built")
        names = _file_names(program)
        own = own_record(program, names)
        writer, troubles = _for_java(model, names, is_lowered=java != "ignore")
        config = config_fields(model)
        record = {
            "id": 119,
            "variables": writer.variables,
            "nodes": writer.nodes,
            "outputs": [],
            "configuration": model.leftovers.get("configuration", {"outputMode": 3}),
            "placeholders": [name for value, name in names.items() if value.kind == "placeholder"],
            "lossVariables": writer.losses,
            **config,
            **resume_fields(program, has_config=bool(config)),
            "ndops": json.dumps(own, separators=(",", ":")),
        }
    pieces = tables.write_graph(record)
    if java == "strict" and troubles:
        raise GraphError("\n".join(["Java cannot take the graph, so it is not saved:", *troubles]))
    for trouble in troubles if java == "warn" else ():
        warnings.warn(trouble, stacklevel=3)
    replace_file(target, checksums.with_seal(pieces))


def _for_java(
    model: Model, names: Mapping[Variable, str], is_lowered: bool
) -> tuple[NodeWriter, list[str]]:
    """The file's variables and nodes, and what Java cannot take of them."""
    if not is_lowered:
        return NodeWriter(model, names), []
    from_java = {node for node in model.program.top.walk() if as_java_node(node) is not None}
    lowered = Lowering(model.program, from_java)
    kept = {value.serial: name for value, name in names.items()}
    spare = _spare_names({*names.values()})
    in_copy = {value: kept.get(value.serial) or next(spare) for value in lowered.values}
    writer = NodeWriter(model._replace(program=lowered.program), in_copy)
    return writer, [*writer.warnings, *dict.fromkeys(lowered.troubles), *training_troubles(model)]


def _spare_names(taken: Container[str]) -> Iterator[str]:
    return (name for at in itertools.count() if (name := f"ndops/{at}") not in taken)


def _file_names(program: Program) -> dict[Variable, str]:
    """A name for every value, in the order of their making."""
    spare = _spare_names(program.names)
    return {
        value: value.name if program.is_named(value) else next(spare)
        for value in values_of(program)
    }
