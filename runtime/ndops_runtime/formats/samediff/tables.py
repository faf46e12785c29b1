"""A SameDiff file as plain records, and back.

A record is a dict of the fields that a table holds. Vectors of numbers are ndarrays.
"""

from __future__ import annotations

import struct
from typing import Any, TypeAlias

import flatbuffers  # type: ignore[import-untyped]
import numpy as np
from flatbuffers import number_types

Record: TypeAlias = dict[str, Any]
MAX_BYTES = 2**31 - 1
FORMAT_VERSION = 1
"""Of what ndops adds to a file. A release must read every earlier version."""
CUSTOM, LOGIC = 21, 119  # opTypes; the others are legacy ops
VARIABLE_KINDS = ("variable", "constant", "output", "placeholder")

# Each table's fields, in the order of their ids. Brackets mark a vector.
_LAYOUTS = {
    "Graph": "id:i8 variables:[Variable] nodes:[Node] outputs:[Pair] configuration:Configuration "
    "placeholders:[str] lossVariables:[str] trainingConfig:str updaterState:[UpdaterState] "
    + "unused:skip " * 6
    + "ndops:str",  # Java reads no field this late
    "Variable": "id:Pair name:str dtype:i1 shape:[i8] ndarray:Array device:i4 variabletype:i1 "
    "controlDeps:[str] controlDepForOp:[str] controlDepsForVar:[str]",
    "Node": "id:i4 name:str opType:i1 opNum:i8 properties:[Property] input:[i4] "
    "inputPaired:[Pair] output:[i4] extraParams:[f8] extraInteger:[i8] extraBools:[u1] "
    "dimensions:[i4] device:i4 scope_id:i4 scope_name:str outputNames:[str] opName:str "
    "outputTypes:[i1] scalar:Array controlDeps:[str] varControlDeps:[str] controlDepFor:[str] "
    "extraTypes:[i1] extraStrings:[str]",
    "Array": "shape:[i8] buffer:[u1] dtype:i1 byteOrder:i1",
    "Property": "name:str i:[i4] l:[i8] d:[f8] a:[Array] b:[u1] s:[str] shape:[i4]",
    "UpdaterState": "paramName:str updaterStateKeys:[str] updaterStateValues:[Array]",
    "Pair": "first:i4 second:i4",
    "Configuration": "id:i8 executionMode:i1 profilingMode:i1 outputMode:i1 timestats:u1 "
    "footprintForward:i8 footprintBackward:i8 direction:i1",
}
_FIELDS = {
    table: [tuple(field.split(":")) for field in layout.split()]
    for table, layout in _LAYOUTS.items()
}
_NUMBERS = {
    "i1": number_types.Int8Flags,
    "u1": number_types.Uint8Flags,
    "i4": number_types.Int32Flags,
    "i8": number_types.Int64Flags,
    "f8": number_types.Float64Flags,
}


class Damaged(ValueError):
    """The bytes are no whole SameDiff graph."""


class _Reader:
    """flatbuffers' Python tables verify nothing, so each position is checked here."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        # Tables may share children, so a small file could unfold into a huge graph.
        self._budget = 4 * len(data) + 1024

    def _check(self, position: int, length: int) -> None:
        if position < 0 or position + length > len(self._data):
            raise Damaged("it points outside itself, so it is cut off or not such a file")
        self._budget -= length
        if self._budget < 0:
            raise Damaged("its tables overlap")

    def _followed(self, position: int) -> int:
        self._check(position, 4)
        return position + int(struct.unpack_from("<I", self._data, position)[0])

    def value(self, kind: str, position: int) -> Any:
        """What the offset at `position` leads to."""
        start = self._followed(position)
        if kind in _FIELDS:
            return self._table(kind, start)
        count = self._followed(start) - start
        item = kind.strip("[]")
        if kind == "str":
            self._check(start + 4, count + 1)
            return self._data[start + 4 : start + 4 + count].decode()
        if item in _NUMBERS:
            self._check(start + 4, count * _NUMBERS[item].bytewidth)
            return np.frombuffer(self._data, f"<{item}", count, start + 4)
        return [self.value(item, start + 4 + 4 * at) for at in range(count)]

    def _table(self, name: str, position: int) -> Record:
        self._check(position, 4)
        table = flatbuffers.Table(self._data, position)
        self._check(position - table.Get(number_types.SOffsetTFlags, position), 4)
        record: Record = {}
        for at, (field, kind) in enumerate(_FIELDS[name]):
            offset = 0 if kind == "skip" else table.Offset(4 + 2 * at)
            if kind in _NUMBERS:
                record[field] = table.Get(_NUMBERS[kind], position + offset) if offset else 0
            elif offset:
                record[field] = self.value(kind, position + offset)
        return record


def read_graph(data: bytes) -> Record:
    try:
        graph: Record = _Reader(data).value("Graph", 0)
    except (struct.error, UnicodeDecodeError, TypeError):
        raise Damaged("it is cut off, or not such a file") from None
    return graph


def _written(builder: Any, kind: str, value: Any) -> int:
    item = kind.strip("[]")
    if kind == "str":
        return int(builder.CreateString(value))
    if kind in _FIELDS:
        fields = [
            (at, own, value[name]) for at, (name, own) in enumerate(_FIELDS[kind]) if name in value
        ]
        children = {
            at: _written(builder, own, each) for at, own, each in fields if own not in _NUMBERS
        }
        builder.StartObject(len(_FIELDS[kind]))
        for at, own, each in fields:
            if own in _NUMBERS:
                builder.PrependSlot(_NUMBERS[own], at, int(each), 0)
            else:
                builder.PrependUOffsetTRelativeSlot(at, children[at], 0)
        return int(builder.EndObject())
    if item in _NUMBERS:
        return int(builder.CreateNumpyVector(np.asarray(value, f"<{item}")))
    offsets = [_written(builder, item, each) for each in value]
    builder.StartVector(4, len(offsets), 4)
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return int(builder.EndVector())


def write_graph(graph: Record, expected_size: int) -> bytearray:
    """The file's bytes. Raises OverflowError past the format's limit."""
    builder = flatbuffers.Builder(min(expected_size, MAX_BYTES))
    try:
        builder.Finish(_written(builder, "Graph", graph))
    except flatbuffers.builder.BuilderSizeError:
        raise OverflowError from None
    return bytearray(builder.Output())
