"""ONNX's dtypes, types and stored tensors."""

from __future__ import annotations

import math
import os
from pathlib import Path

import numpy as np

from ...values.specs import TensorListSpec, TensorSpec
from ...values.types import Array, DType
from .. import memory_limit
from .messages import proto

_COMMON = {
    1: "float32",
    2: "uint8",
    3: "int8",
    4: "uint16",
    5: "int16",
    6: "int32",
    7: "int64",
    9: "bool",
    10: "float16",
    11: "float64",
    12: "uint32",
    13: "uint64",
}
"""The dtypes that are read without importing all of onnx."""
_LISTS = {"float32": "float_data", "int64": "int64_data"} | dict.fromkeys(
    ("int32", "int8", "uint8", "bool"), "int32_data"
)


def dtype_of(code: int) -> DType:
    if code in _COMMON:
        return np.dtype(_COMMON[code])
    if code == proto.TensorProto.STRING:
        return np.dtype(np.str_)
    from onnx import helper

    try:
        return np.dtype(helper.tensor_dtype_to_np_dtype(code))
    except KeyError:
        raise ValueError(f"{code!r} is no dtype of ONNX") from None


def _element_of(kind: proto.TypeProto) -> proto.TypeProto.Tensor:
    """An optional counts as what it holds."""
    if kind.HasField("optional_type"):
        return _element_of(kind.optional_type.elem_type)
    if kind.HasField("sequence_type"):
        kind = kind.sequence_type.elem_type
    if not kind.HasField("tensor_type"):
        raise ValueError(f"its type is {kind.WhichOneof('value')}, where ndops needs a tensor")
    return kind.tensor_type


def spec_of_type(kind: proto.TypeProto) -> TensorSpec:
    element = _element_of(kind)
    sizes = tuple(
        size.dim_value if size.HasField("dim_value") and size.dim_value >= 0 else None
        for size in element.shape.dim
    )
    held = kind.optional_type.elem_type if kind.HasField("optional_type") else kind
    cls = TensorListSpec if held.HasField("sequence_type") else TensorSpec
    return cls(sizes if element.HasField("shape") else None, dtype_of(element.elem_type))


def type_of_spec(spec: TensorSpec) -> proto.TypeProto:
    from onnx import helper

    is_text = spec.dtype.kind == "U"
    code = proto.TensorProto.STRING if is_text else helper.np_dtype_to_tensor_dtype(spec.dtype)
    kind = helper.make_tensor_type_proto(code, spec.shape)
    return helper.make_sequence_type_proto(kind) if isinstance(spec, TensorListSpec) else kind


def array_of(tensor: proto.TensorProto, path: Path | None) -> Array:
    """`path` is the model's file, if it came from one."""
    shape, dtype = tuple(tensor.dims), dtype_of(tensor.data_type)
    if min(shape, default=0) < 0:
        raise ValueError(f"the tensor {tensor.name!r} has a negative size")
    memory_limit.spend_if_read_before(tensor, math.prod(shape) * dtype.itemsize)
    memory_limit.spend_on_padding(list(map(len, tensor.string_data)))
    data = None
    if tensor.data_location == proto.TensorProto.EXTERNAL:
        data = _external_bytes(tensor, math.prod(shape) * dtype.itemsize, path)
    elif tensor.HasField("raw_data"):
        data = np.frombuffer(tensor.raw_data, np.uint8)
    try:
        if data is not None and tensor.data_type in _COMMON:
            return data.view(dtype.newbyteorder("<")).astype(dtype, copy=False).reshape(shape)
        if data is None and dtype.name in _LISTS:
            return np.array(getattr(tensor, _LISTS[dtype.name])).astype(dtype).reshape(shape)
        from onnx import numpy_helper

        if data is not None:
            tensor = proto.TensorProto(
                name=tensor.name, dims=shape, data_type=tensor.data_type, raw_data=data.tobytes()
            )
        return np.asarray(numpy_helper.to_array(tensor), dtype)
    except ValueError as error:
        raise ValueError(f"the tensor {tensor.name!r} does not fit its shape: {error}") from None


def dense_array_of(sparse: proto.SparseTensorProto, path: Path | None) -> Array:
    values, indices = array_of(sparse.values, path), array_of(sparse.indices, path)
    size = math.prod(sparse.dims) * values.itemsize
    memory_limit.spend(size, f"the sparse tensor {sparse.values.name!r}")
    dense = np.zeros(tuple(sparse.dims), values.dtype)
    if indices.ndim == 1:
        dense.reshape(-1)[indices] = values
    else:
        dense[tuple(indices.T)] = values
    return dense


def _external_bytes(tensor: proto.TensorProto, most: int, path: Path | None) -> Array:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = entries.get("location", "")
    subject = f"the tensor {tensor.name!r} is stored in {location!r}"
    if path is None:
        raise ValueError(f"{subject}; pass the model's path, or load it with its external data")
    store = Path(os.path.realpath(path.parent / location))
    # In Hugging Face's cache, a model and its data are both links into one other folder.
    folders = [os.path.realpath(path.parent)]
    if location == Path(location).name:
        folders.append(os.path.dirname(os.path.realpath(path)))
    if not any(store.is_relative_to(folder) for folder in folders):
        raise ValueError(f"{subject}, which lies outside the model's folder")
    if not store.is_file():
        raise ValueError(f"{subject}, but there is no such file beside the model")
    offset, size = int(entries.get("offset", 0)), store.stat().st_size
    length = int(entries.get("length", min(most, size - offset)))
    is_short = length < most and tensor.data_type in _COMMON
    if offset < 0 or not 0 <= length <= min(most, size - offset) or is_short:
        raise ValueError(f"{subject}, which is cut off, or does not fit the tensor's shape")
    memory_limit.spend_on_reading(store, length)
    return np.fromfile(store, np.uint8, length, offset=offset)
