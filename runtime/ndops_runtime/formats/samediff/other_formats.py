"""Recognise model files of other formats, so that `load` can say what they are."""

from __future__ import annotations

import re
from pathlib import Path

_SAVE_AGAIN = "; in Java, write it with SameDiff.asFlatFile"
_SDZ = f"a .sdz archive, of an ND4J later than 1.0.0-M2.1{_SAVE_AGAIN}"
# A SameDiff file starts with the offset of its root table, which is a multiple of 4. Each of
# these either starts otherwise, or goes on in a way that no such file does.
_STARTS = {
    rb"PK\x03\x04[\0-\xff]{26}[\w./-]*\.sdnb": _SDZ,  # by the name of its first member
    rb"PK\x03\x04": "a zip archive, such as Deeplearning4j writes for its own models",
    rb"SDNB": f"a .sdnb file, of an ND4J later than 1.0.0-M2.1{_SAVE_AGAIN}",
    rb'[\0-\xff]{4}\0{4}\{\s*"': "a safetensors file, which holds weights but no graph",
    rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]": "an ONNX model; use Graph.from_onnx",
    rb"\x89HDF": "an HDF5 file, such as Keras writes",
    rb"GGUF": "a GGUF file",
    rb"\x93NUMPY": "one array of NumPy's",
    rb"version https://git-lfs": "a Git LFS pointer; fetch the model with git lfs pull",
}


def other_format(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(256)
    if path.suffix == ".sdz" and start.startswith(b"PK\x03\x04"):
        return _SDZ
    return next((name for pattern, name in _STARTS.items() if re.match(pattern, start)), None)
