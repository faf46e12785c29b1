"""Read a model's file, or say what else it is.

protobuf would hold every weight twice more: in the bytes that it parses, and in the message. So
the outer fields are walked here, and each large weight is left in the file, as external data.
The walk also refuses a foreign or cut-off file before much of it is read.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from google.protobuf.message import DecodeError, Message

from ....errors import GraphError
from ...importing.byte_streams import read_varint
from ..messages import proto

_MOST_BYTES = 2**31
"""protobuf's limit. A larger model keeps its weights in other files."""
_LARGE = 2**14
_MOST_FIELDS = 100_000
"""Of a model, where each function is one. Plain text can read as an endless row of fields."""
_VARINT, _SIZED = 0, 2
_WIDTHS = {1: 8, 5: 4}
_STRANGERS = {
    rb"PK\x03\x04": "it is a zip archive, such as PyTorch and Keras save; export it to ONNX",
    rb"\x89HDF": "it is an HDF5 file, such as Keras saves; export it to ONNX",
    rb"\x1f\x8b": "it is compressed with gzip; unpack it first",
    rb"version https://git-lfs": "it is a Git LFS pointer, not the file; run git lfs pull",
    rb"<": "it is a web page, or XML; download the raw file",
    rb"ir_version": "it is in protobuf's text format; pass onnx.load(path, format='textproto')",
    rb"(?s).{4}(ORTM|TFL3)": "it is a flatbuffer of onnxruntime or of TensorFlow Lite",
}
"""How files of other kinds start."""


class _Field(NamedTuple):
    number: int
    start: int
    content: int | None
    """Where its bytes start, unless it is a number."""
    end: int


def model_in(path: Path) -> proto.ModelProto:
    def refusal(cause: str) -> GraphError:
        return GraphError(f"{path} is damaged, or no ONNX model: {cause}")

    if path.is_dir():
        raise refusal("it is a folder")
    size = path.stat().st_size
    if not 0 < size < _MOST_BYTES:
        raise refusal("it is larger than 2 GiB" if size else "it is empty")
    with path.open("rb") as file:
        start = file.read(64).removeprefix(b"\xef\xbb\xbf")
        for mark, cause in _STRANGERS.items():
            if re.match(mark, start):
                raise refusal(cause)
        try:
            return _model(file, size, path.name)
        except DecodeError:
            raise refusal("it is cut off, or is some other kind of file") from None


def external_files(path: Path) -> set[Path]:
    """The files that the model's tensors name."""
    found: set[Path] = set()
    waiting: list[Message] = [model_in(path)]
    while waiting:
        message = waiting.pop()
        if isinstance(message, proto.TensorProto):
            entries = message.external_data
            found.update(path.parent / one.value for one in entries if one.key == "location")
            continue
        for field, value in message.ListFields():
            if field.message_type:
                waiting += [value] if isinstance(value, Message) else value
    return found


def _model(file: BinaryIO, size: int, name: str) -> proto.ModelProto:
    model = proto.ModelProto()
    fields = list(itertools.islice(_fields(file, 0, size), _MOST_FIELDS))
    has_opsets = any(field.number == model.OPSET_IMPORT_FIELD_NUMBER for field in fields)
    if not has_opsets or fields[-1].end < size:
        raise DecodeError
    for field in fields:
        if field.number != model.GRAPH_FIELD_NUMBER or field.content is None:
            model.MergeFromString(_bytes_of(file, field))
            continue
        graph = model.graph
        for part in _fields(file, field.content, field.end):
            is_large = part.end - part.start > _LARGE
            if part.number == graph.INITIALIZER_FIELD_NUMBER and part.content and is_large:
                _read_weight(file, part.content, part.end, name, graph.initializer.add())
            else:
                graph.MergeFromString(_bytes_of(file, part))
    return model


def _read_weight(file: BinaryIO, start: int, end: int, name: str, into: proto.TensorProto) -> None:
    place: dict[str, object] = {}
    for field in _fields(file, start, end):
        if field.number == into.RAW_DATA_FIELD_NUMBER and field.content:
            place = {"location": name, "offset": field.content, "length": field.end - field.content}
        else:
            into.MergeFromString(_bytes_of(file, field))
    if place and into.data_location != into.EXTERNAL:
        into.data_location = into.EXTERNAL
        for key, value in place.items():
            into.external_data.add(key=key, value=str(value))


def _fields(file: BinaryIO, start: int, end: int) -> Iterator[_Field]:
    while start < end:
        file.seek(start)
        number, kind = divmod(read_varint(file), 8)
        value = read_varint(file) if kind in (_VARINT, _SIZED) else 0
        position = file.tell()
        following = position + (value if kind == _SIZED else _WIDTHS.get(kind, 0))
        is_known = kind in (_VARINT, _SIZED, *_WIDTHS)
        if not number or not is_known or following > end:
            raise DecodeError
        yield _Field(number, start, position if kind == _SIZED else None, following)
        start = following


def _bytes_of(file: BinaryIO, field: _Field) -> bytes:
    file.seek(field.start)
    return file.read(field.end - field.start)
