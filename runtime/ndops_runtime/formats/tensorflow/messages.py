"""TensorFlow's messages, by schema/tensorflow/messages.proto, and the plain values in them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from ...values import dtypes
from ...values.specs import Shape
from ...values.types import Array, DType
from .. import memory_limit

Message: TypeAlias = Any
"""Its class is made at run time, so its fields have no static types."""

MOST_REPEATED_BYTES = 2**28
"""A file may give a tensor by a few values. This bounds what a small file can make us allocate."""

_COMPILED = Path(__file__).with_name("messages.desc").read_bytes()
_POOL = descriptor_pool.DescriptorPool()
_CLASSES = message_factory.GetMessages(
    descriptor_pb2.FileDescriptorSet.FromString(_COMPILED).file, _POOL
)
_REFERENCE = 100
_TYPES = {
    "DT_BFLOAT16": ("bfloat16", "half_val"),
    "DT_BOOL": ("bool", "bool_val"),
    "DT_DOUBLE": ("float64", "double_val"),
    "DT_FLOAT": ("float32", "float_val"),
    "DT_HALF": ("float16", "half_val"),
    "DT_INT8": ("int8", "int_val"),
    "DT_INT16": ("int16", "int_val"),
    "DT_INT32": ("int32", "int_val"),
    "DT_INT64": ("int64", "int64_val"),
    "DT_STRING": ("str", "string_val"),
    "DT_UINT8": ("uint8", "int_val"),
    "DT_UINT16": ("uint16", "int_val"),
    "DT_UINT32": ("uint32", "uint32_val"),
    "DT_UINT64": ("uint64", "uint64_val"),
}
"""The name of our dtype, and the field of a tensor that lists its values."""
_COMPLEX_PARTS = {8: ("float32", "scomplex_val"), 18: ("float64", "dcomplex_val")}
"""The same for complex types, by code. Such a tensor becomes real, with a last axis of two."""


class Damaged(ValueError):
    """A file does not hold what its format requires."""


def new(kind: str) -> Message:
    """An empty message of the type with this name in messages.proto."""
    return _CLASSES[f"ndops.tensorflow.{kind}"]()


def parse(kind: str, content: bytes) -> Message:
    return type(new(kind)).FromString(content)


def type_name(code: int) -> str:
    known = _POOL.FindEnumTypeByName("ndops.tensorflow.DataType").values_by_number
    plain = code - _REFERENCE if code > _REFERENCE else code
    return str(known[plain].name) if plain in known else f"type {code}"


def is_complex(code: int) -> bool:
    return code in _COMPLEX_PARTS


def dtype_of(code: int) -> DType:
    if type_name(code) not in _TYPES:
        raise TypeError(f"ndops has no dtype for TensorFlow's {type_name(code)}")
    return dtypes.from_name(_TYPES[type_name(code)][0])


def _layout_of(code: int) -> tuple[DType, str]:
    if is_complex(code):
        part, field = _COMPLEX_PARTS[code]
        return np.dtype(part), field
    return dtype_of(code), _TYPES[type_name(code)][1]


def part_dtype_of(code: int) -> DType:
    """The dtype of a complex type's real and imaginary parts. Any other type gives its own."""
    return _layout_of(code)[0]


def shape_of(shape: Message) -> Shape | None:
    if shape.unknown_rank:
        return None
    if any(axis.size < -1 for axis in shape.dim):
        raise Damaged("a shape has a negative size")
    return tuple(None if axis.size == -1 else axis.size for axis in shape.dim)


def sizes_of(shape: Message) -> tuple[int, ...]:
    """The shape of a stored tensor, which must be given in full."""
    sizes = tuple(axis.size for axis in shape.dim)
    if shape.unknown_rank or min(sizes, default=0) < 0:
        raise Damaged("a tensor's shape is not given in full")
    return sizes


def text_of(content: bytes) -> str:
    """TensorFlow's strings are bytes. Those that are no UTF-8 become lone surrogates."""
    return content.decode(errors="surrogateescape")


def strings_of(items: Sequence[bytes]) -> Array:
    memory_limit.spend_on_padding(list(map(len, items)))
    return np.array([text_of(item) for item in items], str)


def raw_array(content: bytes, dtype: DType, sizes: tuple[int, ...]) -> Array:
    if len(content) != math.prod(sizes) * dtype.itemsize or dtype.kind == "U":
        raise Damaged(f"{len(content)} bytes are no {dtypes.name_of(dtype)}{list(sizes)}")
    if dtype == dtypes.BOOL:
        return np.frombuffer(content, np.uint8).astype(bool).reshape(sizes)
    return np.frombuffer(content, dtype).reshape(sizes)


def refuse_repetition(tensors: Iterable[Message]) -> None:
    """Limit the total size of the constants that a file gives by repeating one value."""
    unlisted = (math.prod(sizes_of(one.tensor_shape)) - one.ByteSize() for one in tensors)
    if sum(max(count, 0) for count in unlisted) > MOST_REPEATED_BYTES // 4:
        raise ValueError("its constants are too large to fill by repetition")


def array_of(tensor: Message) -> Array:
    """If a tensor lists too few values, the last one repeats. If it lists none, all are 0."""
    sizes, element = sizes_of(tensor.tensor_shape), (2,) if is_complex(tensor.dtype) else ()
    dtype, field = _layout_of(tensor.dtype)
    memory_limit.spend_if_read_before(tensor, math.prod(sizes + element) * dtype.itemsize)
    if content := tensor.tensor_content:
        return raw_array(content, dtype, sizes + element)
    listed = list(getattr(tensor, field))
    if field == "string_val":
        values = strings_of(listed)
    elif field == "half_val":
        values = np.array(listed, np.int64).astype(np.uint16).view(dtype)
    else:
        values = np.array(listed, dtype).reshape(-1, *element)
    count = math.prod(sizes)
    if len(values) >= count:
        return values[:count].reshape(sizes + element)
    if count * values.itemsize > MOST_REPEATED_BYTES:
        raise ValueError(f"a constant of shape {list(sizes)} is too large to fill by repetition")
    memory_limit.spend(count * values.itemsize, f"a constant of shape {list(sizes)}")
    array = np.zeros((count, *element), values.dtype)
    if listed:
        array[: len(values)], array[len(values) :] = values, values[-1]
    return array.reshape(sizes + element)
