"""A SameDiff file as plain records, and back.

A record is a dict of the fields that a table holds. Vectors of numbers are ndarrays.

Weights are most of a file, so they pass through memory one at a time. They are written after the
tables, which may point to any later byte, and are read when they are asked for.
"""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import flatbuffers  # type: ignore[import-untyped]
import numpy as np
from flatbuffers import number_types

from ...errors import GraphError
from ...values.types import Array

Record: TypeAlias = dict[str, Any]
Piece: TypeAlias = bytes | memoryview
MAX_BYTES = 2**31 - 1
CUSTOM, LOGIC, USER_DEFINED = 21, 119, 120  # opTypes; the others are legacy ops
VARIABLE_KINDS = ("variable", "constant", "output", "placeholder", "placeholder")
SEQUENCE = 4
"""A kind of variable whose contents no file gives back, so it is read as a placeholder."""

# Each table's fields, in the order of their ids. Brackets mark a vector.
_LAYOUTS = {
    "Graph": "id:i8 variables:[Variable] nodes:[Node] outputs:[Pair] configuration:Configuration "
    "placeholders:[str] lossVariables:[str] trainingConfig:str updaterState:[UpdaterState] "
    + "unused:skip " * 6
    + "ndops:str ndopsTraining:str ndopsArrays:[Weights]",  # Java reads no field this late
    "Variable": "id:Pair name:str dtype:i1 shape:[i8] ndarray:Weights device:i4 variabletype:i1 "
    "controlDeps:[str] controlDepForOp:[str] controlDepsForVar:[str]",
    "Node": "id:i4 name:str opType:i1 opNum:i8 properties:[Property] input:[i4] "
    "inputPaired:[Pair] output:[i4] extraParams:[f8] extraInteger:[i8] extraBools:[u1] "
    "dimensions:[i4] device:i4 scope_id:i4 scope_name:str outputNames:[str] opName:str "
    "outputTypes:[i1] scalar:Array controlDeps:[str] varControlDeps:[str] controlDepFor:[str] "
    "extraTypes:[i1] extraStrings:[str]",
    "Array": "shape:[i8] buffer:[u1] dtype:i1 byteOrder:i1",
    "Weights": "shape:[i8] buffer:bytes dtype:i1 byteOrder:i1",
    "Property": "name:str i:[i4] l:[i8] d:[f8] a:[Array] b:[u1] s:[str] shape:[i4]",
    "UpdaterState": "paramName:str updaterStateKeys:[str] updaterStateValues:[Weights]",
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


class Stored(NamedTuple):
    """Bytes that still lie in the file."""

    file: BinaryIO
    start: int
    size: int

    def read(self) -> Array:
        data = np.empty(self.size, np.uint8)
        self.file.seek(self.start)
        if self.file.readinto(data) != self.size:  # type: ignore[attr-defined]
            raise Damaged("it is cut off")
        return data


def numbers_in(record: Record, field: str) -> list[Any]:
    """A vector of numbers as a list, which is empty if the record lacks the field."""
    return list(np.asarray(record.get(field, ())).tolist())


def buffer_of(array: Record) -> Array:
    """The bytes of an array's record, which the caller may change."""
    buffer = array.get("buffer", ())
    return buffer.read() if isinstance(buffer, Stored) else np.array(buffer, np.uint8)


class _Reader:
    """flatbuffers' Python tables verify nothing, so each position is checked here."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._size = file, file.seek(0, io.SEEK_END)
        # Tables may share children, so a small file could unfold into a huge graph.
        self._budget = 4 * self._size + 1024

    def _check(self, position: int, length: int) -> None:
        if position < 0 or position + length > self._size:
            raise Damaged("it points outside itself, so it is cut off or not such a file")
        self._budget -= length
        if self._budget < 0:
            raise Damaged("its tables overlap")

    def _bytes(self, position: int, length: int) -> bytes:
        self._check(position, length)
        self._file.seek(position)
        return self._file.read(length)

    def _number(self, kind: str, position: int) -> int:
        data = self._bytes(position, int(kind[1]))
        return int.from_bytes(data, "little", signed=kind[0] == "i")

    def value(self, kind: str, position: int) -> Any:
        """What the offset at `position` leads to."""
        start = position + self._number("u4", position)
        if kind in _FIELDS:
            return self._table(kind, start)
        count, item = self._number("u4", start), kind.strip("[]")
        if kind == "str":
            return self._bytes(start + 4, count + 1)[:-1].decode()
        if kind == "bytes":
            self._check(start + 4, count)
            return Stored(self._file, start + 4, count)
        if item in _NUMBERS:
            return np.frombuffer(self._bytes(start + 4, count * int(item[1])), f"<{item}")
        return [self.value(item, start + 4 + 4 * at) for at in range(count)]

    def _table(self, name: str, position: int) -> Record:
        vtable = position - self._number("i4", position)
        count = min(max(self._number("u2", vtable) // 2 - 2, 0), len(_FIELDS[name]))
        offsets = struct.unpack(f"<{count}H", self._bytes(vtable + 4, 2 * count))
        self._budget += 2 * count  # tables share their vtables by design
        record: Record = {field: 0 for field, kind in _FIELDS[name] if kind in _NUMBERS}
        for (field, kind), offset in zip(_FIELDS[name], offsets, strict=False):
            if offset and kind != "skip":
                read = self._number if kind in _NUMBERS else self.value
                record[field] = read(kind, position + offset)
        return record


def read_graph(file: BinaryIO | bytes) -> Record:
    try:
        graph: Record = _Reader(io.BytesIO(file) if isinstance(file, bytes) else file).value(
            "Graph", 0
        )
    except UnicodeDecodeError:
        raise Damaged("it is cut off, or not such a file") from None
    return graph


class _Writer:
    def __init__(self) -> None:
        self.builder = flatbuffers.Builder(2**16)
        self.tail: list[Piece] = [bytes(8)]
        """What follows the tables."""
        self.tail_size = 8

    def _append_to_tail(self, data: Array) -> int:
        """Put a vector of bytes in the tail. The builder counts back from the end of the tables."""
        padding = -(self.tail_size + 4) % 8
        start = self.tail_size + padding
        self.tail_size = start + 4 + data.size
        if self.tail_size > MAX_BYTES:
            raise OverflowError
        self.tail += [bytes(padding) + struct.pack("<I", data.size), data.data]
        return -start

    def write(self, kind: str, value: Any) -> int:
        builder, item = self.builder, kind.strip("[]")
        if kind == "str":
            return int(builder.CreateString(value))
        if kind == "bytes":
            return self._append_to_tail(value.read() if isinstance(value, Stored) else value)
        if kind in _FIELDS:
            return self._table(kind, value)
        if item in _NUMBERS:
            return int(builder.CreateNumpyVector(np.asarray(value, f"<{item}")))
        offsets = [self.write(item, member) for member in value]
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return int(builder.EndVector())

    def _table(self, name: str, record: Record) -> int:
        fields = [
            (at, kind, record[field])
            for at, (field, kind) in enumerate(_FIELDS[name])
            if field in record
        ]
        children = {
            at: self.write(kind, value) for at, kind, value in fields if kind not in _NUMBERS
        }
        self.builder.StartObject(len(_FIELDS[name]))
        for at, kind, value in fields:
            if kind in _NUMBERS:
                self.builder.PrependSlot(_NUMBERS[kind], at, int(value), 0)
            else:
                self.builder.PrependUOffsetTRelativeSlot(at, children[at], 0)
        return int(self.builder.EndObject())


def write_graph(graph: Record) -> Iterator[Piece]:
    """The file's bytes, in pieces."""
    writer = _Writer()
    try:
        writer.builder.Finish(writer.write("Graph", graph))
        if writer.builder.Offset() + writer.tail_size + 64 > MAX_BYTES:
            raise OverflowError
    except (OverflowError, flatbuffers.builder.BuilderSizeError):
        raise GraphError("the graph is too large: a SameDiff file holds 2 GiB at most") from None
    except UnicodeError as error:
        raise GraphError(f"cannot save a name or an option that is no UTF-8: {error}") from None
    return iter([bytes(writer.builder.Output()), *writer.tail])
