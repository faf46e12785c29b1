"""Read the parts of a binary record, as protobuf and TensorFlow's checkpoints write them."""

from __future__ import annotations

import sys
from typing import BinaryIO

from google.protobuf.message import DecodeError


def read_exactly(stream: BinaryIO, count: int) -> bytes:
    content = stream.read(min(count, sys.maxsize))
    if len(content) < count:
        raise DecodeError("a record runs past its end")
    return content


def read_varint(stream: BinaryIO) -> int:
    value = 0
    for shift in range(0, 64, 7):
        (byte,) = read_exactly(stream, 1)
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise DecodeError("a number has too many digits")
