"""Read a SameDiff file, whether ND4J or ndops wrote it. Loading never imports a module."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from ...errors import BAD_CALL, GraphError, OpError
from ...ir.program import Program
from ...ir.variable import Variable
from ...ir.verifier import verify
from ...ops.op import Op
from ...signature.nd4j_conventions import FORMAT_VERSION
from ...values import convert
from .. import memory_limit
from ..model import Leftovers, Model
from . import checksums
from .ndops_record import CustomOps as CustomOps
from .ndops_record import Json, read_own
from .node_reader import read_flat
from .other_formats import other_format
from .resume_record import read_resume_state
from .tables import MAX_BYTES, SEQUENCE, Damaged, Record, buffer_of, read_graph
from .training_config import read_config

_MALFORMED = (*BAD_CALL, KeyError, AttributeError, RecursionError, MemoryError)


def load(path: str | os.PathLike[str], custom: CustomOps) -> Model:
    for custom_id, cls in custom.by_id.items():
        if not (isinstance(cls, type) and issubclass(cls, Op)):
            raise TypeError(f"custom_ops[{custom_id!r}] must be an op class")
    if (other := other_format(Path(path))) is not None:
        raise GraphError(f"{path} is no SameDiff file that ndops reads: it is {other}")
    if Path(path).stat().st_size > MAX_BYTES:
        raise GraphError(f"{path} is no SameDiff file: it is larger than 2 GiB")
    with Path(path).open("rb") as file, memory_limit.for_one_file():
        try:
            record, own = _checked_records(file)
            model = _model(record, own, custom)
        except OpError as error:
            raise type(error)(f"{path}: {error}") from None
        except _MALFORMED as error:
            is_known = isinstance(error, (Damaged, memory_limit.Exceeded))
            cause = error if is_known else f"its parts do not fit together ({error!r:.200})"
            raise GraphError(f"{path} is damaged, or no SameDiff file: {cause}") from error
    _warn_of_unused(path, own, custom)
    return model


def _checked_records(file: BinaryIO) -> tuple[Record, Json]:
    """The file's tables, and ndops' own record if it has one."""
    is_sealed = checksums.is_sealed(file)
    record = read_graph(file)
    own = json.loads(record.get("ndops", "{}"))
    if "ndops" in record:
        if own["format"] > FORMAT_VERSION:
            raise GraphError(f"it has format {own['format']}, which needs a newer ndops")
        if own["format"] > 1 and not is_sealed:
            raise Damaged("it lacks its checksum, so it is cut off or changed")
        if own["format"] <= 1 and own["checksum"] != checksums.checksum_of_arrays(record):
            raise Damaged("its arrays do not match their checksum")
    if "variables" not in record or "nodes" not in record:
        raise Damaged("it has no list of variables and nodes")
    return record, own


def _model(record: Record, own: Json, custom: CustomOps) -> Model:
    program = Program(None if own.get("seed") is None else convert.integer(own["seed"]))
    program.draws = convert.integer(own.get("draws", 0))
    hidden = set(own.get("hidden", ()))
    with program.hiding(), program.with_origin(None):
        if own.get("format", 0) > 1:
            values = read_own(program, own, record, custom)
        else:
            values, plumbing = read_flat(program, record, own, custom)
            hidden |= plumbing
    for name, variable in values.items():
        if name not in hidden and not program.is_named(variable):
            program.rename(variable, name)
    losses = own.get("losses") or record.get("lossVariables", ())
    program.losses = tuple(values[name] for name in losses)
    verify(program)
    model = Model(program, _leftovers(record, values, hidden))
    if record.get("trainingConfig"):
        read_config(model, record, values)
    if "ndopsTraining" in record:
        read_resume_state(program, record, values)
    return model


def _leftovers(record: Record, values: Mapping[str, Variable], hidden: set[str]) -> Leftovers:
    leftovers = Leftovers(variables={}, names={})
    for entry in record["variables"]:
        if entry["name"] in hidden or entry["name"] not in values:
            continue
        variable = values[entry["name"]]
        fields = {key: entry[key] for key in entry if key.startswith("controlDep") and entry[key]}
        if variable.kind == "placeholder" and "ndarray" in entry:
            fields["ndarray"] = entry["ndarray"] | {"buffer": buffer_of(entry["ndarray"])}
        if entry["variabletype"] == SEQUENCE:
            fields["variabletype"] = SEQUENCE
        if fields:
            leftovers["variables"][variable.serial] = fields
        leftovers["names"][entry["name"]] = variable.serial
    if "configuration" in record:
        leftovers["configuration"] = record["configuration"]
    return leftovers


def _warn_of_unused(path: str | os.PathLike[str], own: Json, custom: CustomOps) -> None:
    described = [*own.get("steps", ()), *own.get("ops", {}).values()]
    for custom_id in sorted(custom.by_id.keys() - {op.get("id") for op in described}):
        warnings.warn(
            f"{path} has no custom op of the id {custom_id!r}, so custom_ops changes nothing "
            "there. To put your class in the place of a catalogue op, load the graph and call "
            f"graph.replace_op(the catalogue's class, {custom.by_id[custom_id].__name__}).",
            stacklevel=4,
        )
