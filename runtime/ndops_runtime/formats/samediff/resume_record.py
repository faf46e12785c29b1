"""The training state that ndops needs to resume, and that Java's config has no place for."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...errors import GraphError
from ...ir.program import Program
from ...ir.variable import Variable
from ...training.progress import Progress, as_lists, from_lists, progress_of
from ...training.resuming import description
from ...values import convert, dtypes
from .arrays import from_file_dtype, read_array, to_file_dtype, write_array
from .tables import Record
from .training_json import is_data

_IN_CONFIG = ("iteration", "epoch", "states")


def resume_fields(program: Program, has_config: bool) -> Record:
    progress = progress_of(program)
    if progress.optimizer is not None and not is_data(progress.optimizer):
        progress = progress._replace(awaited=description(progress.optimizer, progress))
    fields, plain = as_lists(progress, program.state.arrays), as_lists(Progress(), {})
    left_out = ("optimizer", *(_IN_CONFIG if has_config else ()))
    fields = {
        key: fields[key] for key in fields if key not in left_out and fields[key] != plain[key]
    }
    arrays: list[Record] = []
    places: dict[int, int] = {}

    def to_json(value: object) -> object:
        if isinstance(value, Variable):
            return {"ndops:variable": value.name}
        if not isinstance(value, (np.ndarray, np.generic)):
            raise TypeError(f"it holds {convert.describe(value)}, which is no array")
        if places.setdefault(id(value), len(arrays)) == len(arrays):
            arrays.append(write_array(to_file_dtype(np.asarray(value))))
        return {"ndops:array": places[id(value)], "dtype": dtypes.name_of(value.dtype)}

    try:
        text = json.dumps(fields, default=to_json)
    except (TypeError, ValueError) as error:
        raise GraphError(f"cannot save the optimizer's state: {error}") from None
    return {"ndopsTraining": text, "ndopsArrays": arrays} if fields else {}


def read_resume_state(program: Program, record: Record, variables: Mapping[str, Variable]) -> None:
    arrays = [read_array(array, is_trusted=True) for array in record.get("ndopsArrays", ())]

    def from_json(value: dict[str, Any]) -> object:
        if "ndops:array" in value:
            return from_file_dtype(arrays[value["ndops:array"]], convert.dtype(value["dtype"]))
        return variables[value["ndops:variable"]] if "ndops:variable" in value else value

    fields = as_lists(progress_of(program), {})
    fields |= json.loads(record["ndopsTraining"], object_hook=from_json)
    program.state = program.state._replace(progress=from_lists(fields, program.state.arrays))
