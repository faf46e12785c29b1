"""Read a model's file, or say what else it is."""

from __future__ import annotations

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from ...errors import GraphError

_MOST_BYTES = 2**31
"""protobuf's limit. A larger model keeps its weights in other files."""
_STRANGERS = {
    b"PK\x03\x04": "it is a zip archive, such as PyTorch and Keras save; export it to ONNX",
    b"\x89HDF": "it is an HDF5 file, such as Keras saves; export it to ONNX",
    b"\x1f\x8b": "it is compressed with gzip; unpack it first",
    b"version https://git-lfs": "it is a Git LFS pointer, not the file; run git lfs pull",
    b"<": "it is a web page, or XML; download the raw file",
    b"ir_version": "it is in protobuf's text format; pass onnx.load(path, format='textproto')",
}


def model_in(path: Path) -> onnx.ModelProto:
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
            if start.startswith(mark):
                raise refusal(cause)
        if start[4:8] in (b"ORTM", b"TFL3"):
            raise refusal("it is a flatbuffer of onnxruntime or of TensorFlow Lite")
        file.seek(0)
        try:
            return onnx.ModelProto.FromString(file.read(size))
        except DecodeError:
            raise refusal("it is cut off, or is some other kind of file") from None
