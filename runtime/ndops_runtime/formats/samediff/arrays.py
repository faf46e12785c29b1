"""Arrays as a SameDiff file holds them."""

from __future__ import annotations

import itertools
import math
import sys

import numpy as np

from ...values import dtypes
from ...values.types import Array, DType
from .. import memory_limit
from .tables import Damaged, Record, buffer_of, numbers_in

_EMPTY = 8
_C_ORDER = 99
_UNSIGNED = 1 << 23
_TYPE_BITS = {
    "bool": 19,
    "float16": 12,
    "bfloat16": 11,
    "float32": 13,
    "float64": 14,
    "int8": 15,
    "int16": 16,
    "int32": 17,
    "int64": 18,
    "str": 20,
}


def read_array(record: Record, is_trusted: bool = False) -> Array:
    """With `is_trusted`, ndops wrote the array, so its strings are free of the memory limit."""
    dtype = dtypes.from_code(record["dtype"])
    info, buffer = numbers_in(record, "shape"), buffer_of(record)
    rank = info[0] if info else -1
    if (
        not 0 <= rank <= 64
        or len(info) < 2 * rank + 4
        or min(info[1 : 2 * rank + 1], default=0) < 0
    ):
        raise Damaged("an array has an impossible shape")
    shape, strides = tuple(info[1 : rank + 1]), info[rank + 1 : 2 * rank + 1]
    size = math.prod(shape)
    if not size or (info[-3] & _EMPTY and not buffer.size):
        return np.zeros((0,) if size else shape, dtype)  # NumPy has no empty array of rank 0
    if dtype.kind == "U":
        return _read_strings(buffer.tobytes(), size, is_trusted).reshape(shape)
    if not buffer.size and size <= 2**16:  # newer ND4J leaves the buffer of zeros out
        memory_limit.spend(size * dtype.itemsize, "an array of zeros")
        return np.zeros(shape, dtype)
    last = sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True))
    if max(last + 1, size) * dtype.itemsize > buffer.size:
        raise Damaged("an array has fewer values than its shape")
    is_big_endian = record["byteOrder"] == 1
    bits = buffer[: (last + 1) * dtype.itemsize].view(f"u{dtype.itemsize}")
    if is_big_endian != (sys.byteorder == "big"):
        bits.byteswap(inplace=True)
    steps = [
        stride * dtype.itemsize if length > 1 else 0
        for length, stride in zip(shape, strides, strict=True)
    ]
    native = np.asarray(np.ndarray(shape, bits.dtype, bits, strides=steps), order="C")
    if dtype.kind == "b":
        np.equal(native, 1, out=native.view(bool))
    return native.view(dtype)


def _read_strings(data: bytes, count: int, is_trusted: bool) -> Array:
    """The buffer holds offsets and then text. Early files put a count first, and are big-endian."""
    for start, order in ((0, "<"), (8, ">")):
        text = start + 8 * (count + 1)
        offsets = (
            np.frombuffer(data[start:text], f"{order}i8").tolist() if text <= len(data) else [-1]
        )
        if offsets[0] == 0 and offsets == sorted(offsets) and text + offsets[-1] <= len(data):
            if not is_trusted:
                memory_limit.spend_on_padding(np.diff(offsets).tolist())
            return np.array(
                [_text(data[text + a : text + b]) for a, b in itertools.pairwise(offsets)], str
            )
    raise Damaged("a string array has impossible offsets")


def _text(data: bytes) -> str:
    """Java writes only each character's low byte, so the replacement character arrives as FD."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1").replace("\xfd", "\N{REPLACEMENT CHARACTER}")


def to_file_dtype(array: Array) -> Array:
    """The array in a dtype that the format has. A complex number becomes a last axis of two."""
    if array.dtype.kind == "c":
        return array[..., None].view(array.real.dtype)
    if array.dtype.kind == "T":
        texts = np.array(array.tolist(), str)
        if texts.tolist() != array.tolist():
            raise ValueError("a file holds no missing string, nor one that ends in NUL")
        return texts
    return array.view(np.uint8) if dtypes.is_narrow(array.dtype) else array


def from_file_dtype(array: Array, dtype: DType) -> Array:
    """Undo `to_file_dtype`."""
    if dtype.kind == "c":
        return array.view(dtype).reshape(array.shape[:-1])
    if dtypes.is_narrow(dtype):
        return array.view(dtype)
    return array.astype(dtype) if dtype.kind == "T" else array


def code_in_file(dtype: DType) -> int:
    return dtypes.code_of(to_file_dtype(np.zeros(0, dtype)).dtype)


def write_array(array: Array) -> Record:
    name, code = dtypes.name_of(array.dtype), dtypes.code_of(array.dtype)
    flags = 1 << _TYPE_BITS[name.removeprefix("u")]
    flags |= (_UNSIGNED if name.startswith("u") else 0) | (0 if array.size else _EMPTY)
    strides = [
        math.prod(max(size, 1) for size in array.shape[at + 1 :]) for at in range(array.ndim)
    ]
    record: Record = {
        "shape": [array.ndim, *array.shape, *strides, flags, 1, _C_ORDER],
        "dtype": code,
        "byteOrder": 0,
    }
    if not array.size:
        return record
    if name == "str":
        texts = [text.encode() for text in array.ravel().tolist()]
        offsets = np.cumsum([0, *map(len, texts)]).astype("<i8")
        return record | {"buffer": np.frombuffer(offsets.tobytes() + b"".join(texts), np.uint8)}
    bits = np.ascontiguousarray(array).reshape(-1).view(f"u{array.itemsize}")
    return record | {"buffer": bits.astype(f"<u{array.itemsize}", copy=False).view(np.uint8)}
