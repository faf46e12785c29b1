"""ONNX's dtypes, types and stored tensors."""

from __future__ import annotations

import math
import os
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ...values.specs import TensorListSpec, TensorSpec
from ...values.types import Array, DType

_LARGEST_SPARSE = 2**28
"""The most elements that a sparse tensor is spread over, since its file does not bound them."""


def dtype_of(code: int) -> DType:
    if code == onnx.TensorProto.STRING:
        return np.dtype(np.str_)
    try:
        return np.dtype(helper.tensor_dtype_to_np_dtype(code))
    except KeyError:
        raise ValueError(f"{code!r} is no dtype of ONNX") from None


def _element_of(kind: onnx.TypeProto) -> onnx.TypeProto.Tensor:
    """An optional counts as what it holds."""
    if kind.HasField("optional_type"):
        return _element_of(kind.optional_type.elem_type)
    if kind.HasField("sequence_type"):
        kind = kind.sequence_type.elem_type
    if not kind.HasField("tensor_type"):
        raise ValueError(f"its type is {kind.WhichOneof('value')}, where ndops needs a tensor")
    return kind.tensor_type


def spec_of_type(kind: onnx.TypeProto) -> TensorSpec:
    element = _element_of(kind)
    sizes = tuple(
        size.dim_value if size.HasField("dim_value") and size.dim_value >= 0 else None
        for size in element.shape.dim
    )
    held = kind.optional_type.elem_type if kind.HasField("optional_type") else kind
    cls = TensorListSpec if held.HasField("sequence_type") else TensorSpec
    return cls(sizes if element.HasField("shape") else None, dtype_of(element.elem_type))


def type_of_spec(spec: TensorSpec) -> onnx.TypeProto:
    is_text = spec.dtype.kind == "U"
    code = onnx.TensorProto.STRING if is_text else helper.np_dtype_to_tensor_dtype(spec.dtype)
    kind = helper.make_tensor_type_proto(code, spec.shape)
    return helper.make_sequence_type_proto(kind) if isinstance(spec, TensorListSpec) else kind


def array_of(tensor: onnx.TensorProto, folder: Path | None) -> Array:
    """`folder` holds the model's file, if it came from one."""
    if min(tensor.dims, default=0) < 0:
        raise ValueError(f"the tensor {tensor.name!r} has a negative size")
    dtype = dtype_of(tensor.data_type)
    if tensor.data_location == onnx.TensorProto.EXTERNAL:
        data = _external_bytes(tensor, math.prod(tensor.dims) * dtype.itemsize, folder)
        if dtype.kind in "biufc":
            return np.frombuffer(data, dtype.newbyteorder("<")).reshape(tuple(tensor.dims))
        tensor = onnx.TensorProto(dims=tensor.dims, data_type=tensor.data_type, raw_data=data)
    try:
        return np.asarray(numpy_helper.to_array(tensor), dtype)
    except ValueError as error:
        raise ValueError(f"the tensor {tensor.name!r} does not fit its shape: {error}") from None


def dense_array_of(sparse: onnx.SparseTensorProto, folder: Path | None) -> Array:
    if math.prod(sparse.dims) > _LARGEST_SPARSE:
        raise ValueError(f"the sparse tensor {sparse.values.name!r} is too large to make dense")
    values, indices = array_of(sparse.values, folder), array_of(sparse.indices, folder)
    dense = np.zeros(tuple(sparse.dims), values.dtype)
    if indices.ndim == 1:
        dense.reshape(-1)[indices] = values
    else:
        dense[tuple(indices.T)] = values
    return dense


def _external_bytes(tensor: onnx.TensorProto, most: int, folder: Path | None) -> bytes:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location = entries.get("location", "")
    subject = f"the tensor {tensor.name!r} is stored in {location!r}"
    if folder is None:
        raise ValueError(f"{subject}; pass the model's path, or load it with its external data")
    path = Path(os.path.realpath(folder / location))
    if not path.is_relative_to(os.path.realpath(folder)):
        raise ValueError(f"{subject}, which lies outside the model's folder")
    if not path.is_file():
        raise ValueError(f"{subject}, but there is no such file beside the model")
    offset, size = int(entries.get("offset", 0)), path.stat().st_size
    length = int(entries.get("length", min(most, size - offset)))
    is_short = length < most and dtype_of(tensor.data_type).kind in "biufc"
    if offset < 0 or not 0 <= length <= min(most, size - offset) or is_short:
        raise ValueError(f"{subject}, which is cut off, or does not fit the tensor's shape")
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(length)
