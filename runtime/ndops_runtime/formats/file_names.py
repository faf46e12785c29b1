"""Refuse to write a model under a file name whose suffix stands for another format."""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import GraphError

SAMEDIFF, ONNX = "a SameDiff file", "an ONNX model"
_SUFFIXES = {
    SAMEDIFF: ".fb",
    ONNX: ".onnx",
    "a binary protobuf": ".pb .binpb",
    "a text file": ".pbtxt .textproto .txtpb .prototxt .onnxtxt .onnxtext .json .onnxjson .py",
    "onnxruntime's own format": ".ort",
    "a model of Keras or TensorFlow Lite": ".keras .h5 .hdf5 .tflite",
    "a file of PyTorch": ".pt .pth .pt2",
    "a file of a later ND4J": ".sdz .sdnb",
    "a file of arrays": ".npy .npz .safetensors .gguf .onnx_data",
    "a pickle": ".pkl .pickle .joblib",
    "an archive": ".zip .gz .tar",
}
_MEANINGS = {suffix: meaning for meaning, listed in _SUFFIXES.items() for suffix in listed.split()}
_WRITERS = {SAMEDIFF: "save", ONNX: "to_onnx"}


def target_for(path: str | os.PathLike[str], format: str) -> Path:
    """Check the name, and return the file to replace. If `path` is a link, that is its target."""
    target = Path(os.path.realpath(path))
    for name in (Path(path), target):
        meaning = _MEANINGS.get(name.suffix.lower(), format)
        if meaning != format and (format, meaning) != (ONNX, "a binary protobuf"):
            other = f", or call {_WRITERS[meaning]}" if meaning in _WRITERS else ""
            raise GraphError(
                f"the name {name.name} stands for {meaning}, but {_WRITERS[format]} writes "
                f"{format}; end the name in {_SUFFIXES[format]}{other}"
            )
    return target


def data_file_of(target: Path) -> Path:
    """Where an ONNX model keeps its weights if they are too large for it."""
    return Path(f"{target}.data")
