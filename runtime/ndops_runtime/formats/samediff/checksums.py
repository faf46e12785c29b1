"""Checksums, which show that a file has not changed since ndops wrote it."""

from __future__ import annotations

import io
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from .tables import Damaged, Piece, Record, buffer_of

_SEAL = struct.Struct("<8sI")
_MARK = b"ndopsCRC"


def with_seal(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Append a mark and the CRC-32 of the file. No table points to them, so Java ignores both."""
    value = 0
    for piece in pieces:
        value = zlib.crc32(piece, value)
        yield piece
    yield _SEAL.pack(_MARK, value)


def is_sealed(file: BinaryIO) -> bool:
    """Whether the file ends in a checksum. Raises Damaged if the checksum does not match."""
    size = max(file.seek(0, io.SEEK_END) - _SEAL.size, 0)
    file.seek(size)
    seal = file.read()
    if not seal.startswith(_MARK):
        return False
    file.seek(0)
    value = 0
    for start in range(0, size, 2**18):
        value = zlib.crc32(file.read(min(size - start, 2**18)), value)
    if seal != _SEAL.pack(_MARK, value):
        raise Damaged("its bytes do not match their checksum")
    return True


def checksum_of_arrays(record: Record) -> int:
    """The checksum of format 1, which covers only the arrays."""
    arrays = [entry["ndarray"] for entry in record.get("variables", ()) if "ndarray" in entry]
    for state in record.get("updaterState", ()):
        arrays += state.get("updaterStateValues", ())
    value = 0
    for array in arrays:
        value = zlib.crc32(buffer_of(array).data, value)
    return value
