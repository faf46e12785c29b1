"""Put the weights into a model, or beside it if they are too large, and write it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

import onnx
from onnx.external_data_helper import set_external_data

from ....errors import GraphError
from ....values.types import Array
from ...atomic_write import replace_file
from ...file_names import data_file_of
from .onnx_ops import stored

MOST_BYTES = 2**31 - 2**24
"""protobuf's limit, less room for the weights' names and shapes."""
_LEAST_EXTERNAL = 1024
"""In bytes. ONNX's shape inference must find small tensors in the model itself."""
_ALIGNMENT = 64


def store(model: onnx.ModelProto, weights: Mapping[str, Array], path: Path | None) -> None:
    size = model.ByteSize() + sum(array.nbytes for array in weights.values())
    if size <= MOST_BYTES:
        model.graph.initializer.extend(stored(array, name) for name, array in weights.items())
    elif path is None:
        raise GraphError(
            f"the model has {size / 2**30:.1f} GiB, and a ModelProto holds 2 at most; "
            "give to_onnx a path, and it writes the weights beside the model"
        )
    else:
        data = data_file_of(path)
        replace_file(data, _external(model.graph, weights, data.name))
    if path is not None:
        replace_file(path, [model.SerializeToString()])


def _external(graph: onnx.GraphProto, weights: Mapping[str, Array], file: str) -> Iterator[bytes]:
    """The file's pieces, one weight at a time. The graph gets a reference to each."""
    offset = 0
    for name, array in weights.items():
        tensor = stored(array, name)
        if len(data := tensor.raw_data) >= _LEAST_EXTERNAL:
            set_external_data(tensor, file, offset, len(data))
            tensor.ClearField("raw_data")
            padding = bytes(-len(data) % _ALIGNMENT)
            yield from (data, padding)
            offset += len(data) + len(padding)
        graph.initializer.append(tensor)
