"""Read tensors from a checkpoint: an index, which is a LevelDB table, and shards of raw bytes.

Every size that a file states is checked against the bytes that exist before anything is allocated.
"""

from __future__ import annotations

import io
import itertools
import math
import struct
from collections.abc import Collection, Iterator
from pathlib import Path

import cramjam
import google_crc32c

from ...values.types import Array
from ..importing.byte_streams import read_exactly, read_varint
from . import messages
from .messages import Damaged, Message

_FOOTER_SIZE = 48
_MAGIC = struct.pack("<Q", 0xDB4775248B80FB57)
_TRAILER = struct.Struct("<BI")
"""After a block: how it is compressed, and its checksum."""
_SNAPPY = 1
_MOST_GROWTH = 22
"""Snappy expands a block by this factor at most, since three bytes stand for up to 64."""


def masked_crc(content: bytes) -> int:
    """CRC-32C, as LevelDB and TensorFlow store it."""
    crc: int = google_crc32c.value(content)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def _varints(stream: io.BytesIO, count: int) -> list[int]:
    return [read_varint(stream) for _ in range(count)]


def _decompress(block: bytes, compression: int) -> bytes:
    if compression != _SNAPPY:
        raise Damaged(f"the index has a compression of the unknown kind {compression}")
    if read_varint(io.BytesIO(block)) > _MOST_GROWTH * len(block):
        raise Damaged("a compressed block states a size that it cannot have")
    try:
        return bytes(cramjam.snappy.decompress_raw(block))
    except cramjam.DecompressionError as error:
        raise Damaged(f"a block cannot be decompressed ({error})") from None


def _block(table: bytes, offset: int, size: int) -> Iterator[tuple[bytes, bytes]]:
    """The keys and values of a block. Each key begins with part of the one before."""
    end = offset + size
    if end + _TRAILER.size > len(table) - _FOOTER_SIZE:
        raise Damaged("a block lies outside the index")
    compression, checksum = _TRAILER.unpack_from(table, end)
    if checksum != masked_crc(table[offset : end + 1]):
        raise Damaged("the index does not match its checksum")
    block = _decompress(table[offset:end], compression) if compression else table[offset:end]
    restarts = int.from_bytes(block[-4:], "little")
    length = len(block) - 4 * (restarts + 1)
    if length < 0:
        raise Damaged("a block has more restart points than room")
    stream, key = io.BytesIO(block[:length]), b""
    while stream.tell() < length:
        shared, unshared, value_size = _varints(stream, 3)
        if shared > len(key):
            raise Damaged("a key shares more than the one before it has")
        key = key[:shared] + read_exactly(stream, unshared)
        yield key, read_exactly(stream, value_size)


def _records(table: bytes) -> Iterator[tuple[bytes, bytes]]:
    if len(table) < _FOOTER_SIZE or not table.endswith(_MAGIC):
        raise Damaged("the index is cut off, or is no index")
    *_, index_offset, index_size = _varints(io.BytesIO(table[-_FOOTER_SIZE:]), 4)
    read_up_to = 0
    for _, handle in _block(table, index_offset, index_size):
        offset, size = _varints(io.BytesIO(handle), 2)
        if offset < read_up_to:
            raise Damaged("the blocks of the index overlap")
        read_up_to = offset + size
        yield from _block(table, offset, size)


def _strings(content: bytes, count: int) -> tuple[list[bytes], bytes]:
    """The strings, and the bytes that their checksum covers, in which each length takes four."""
    stream = io.BytesIO(content)
    lengths = _varints(stream, count)
    rest = content[stream.tell() :]
    if 4 + sum(lengths) != len(rest):
        raise Damaged("the lengths of some strings do not add up")
    stream.read(4)  # the checksum of the lengths
    return list(map(stream.read, lengths)), struct.pack(f"<{count}I", *lengths) + rest


class Bundle:
    """A checkpoint, whose files' names begin with `prefix`. Only the tensors in `keys` are read."""

    def __init__(self, prefix: Path, keys: Collection[str]) -> None:
        self._prefix = prefix
        index = prefix.with_name(f"{prefix.name}.index")
        if not index.is_file():
            raise Damaged(f"{index.name} is missing")
        wanted = {key.encode() for key in ("", *keys)}
        found = {key: value for key, value in _records(index.read_bytes()) if key in wanted}
        if b"" not in found:
            raise Damaged("the index has no header")
        header = messages.parse("BundleHeader", found.pop(b""))
        if header.endianness:
            raise ValueError("the variables were written on a big-endian machine")
        self._shard_count: int = header.num_shards
        self._entries = {
            key.decode(): messages.parse("BundleEntry", value) for key, value in found.items()
        }
        spans = sorted(
            (entry.shard_id, entry.offset, entry.size) for entry in self._entries.values()
        )
        for (shard, offset, size), following in itertools.pairwise(spans):
            if (shard, offset + size) > following[:2]:
                raise Damaged("two tensors lie in the same bytes")

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def array(self, key: str) -> Array:
        entry = self._entry(key)
        dtype, sizes = messages.dtype_of(entry.dtype), messages.sizes_of(entry.shape)
        if dtype.kind == "U":
            return messages.strings_of(self.strings(key)).reshape(sizes)
        content = self._content(entry)
        _check(key, entry, content)
        return messages.raw_array(content, dtype, sizes)

    def strings(self, key: str) -> list[bytes]:
        entry = self._entry(key)
        items, covered = _strings(self._content(entry), math.prod(messages.sizes_of(entry.shape)))
        _check(key, entry, covered)
        return items

    def _entry(self, key: str) -> Message:
        if key not in self._entries:
            raise Damaged(f"the index lacks {key!r}")
        if self._entries[key].slices:
            raise ValueError(
                f"{key!r} is stored in slices, which ndops does not join; "
                "save the model with no partitioner and no sharding policy"
            )
        return self._entries[key]

    def _content(self, entry: Message) -> bytes:
        name = f"{self._prefix.name}.data-{entry.shard_id:05}-of-{self._shard_count:05}"
        shard = self._prefix.with_name(name)
        if not shard.is_file():
            raise Damaged(f"{name} is missing")
        if min(entry.offset, entry.size) < 0 or entry.offset + entry.size > shard.stat().st_size:
            raise Damaged(f"{name} is cut off")
        with shard.open("rb") as file:
            file.seek(entry.offset)
            return file.read(entry.size)


def _check(key: str, entry: Message, covered: bytes) -> None:
    if masked_crc(covered) != entry.crc32c:
        raise Damaged(f"{key!r} does not match its checksum")
