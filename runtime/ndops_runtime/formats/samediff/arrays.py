"""Arrays as a SameDiff file holds them."""

from __future__ import annotations

import itertools
import math

import numpy as np

from ...values import dtypes
from ...values.types import Array
from .tables import Damaged, Record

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


def read_array(record: Record) -> Array:
    dtype = dtypes.from_code(record["dtype"])
    info, buffer = (
        record.get("shape", np.zeros(0, int)).tolist(),
        record.get("buffer", np.zeros(0, np.uint8)),
    )
    rank = info[0] if info else -1
    if (
        not 0 <= rank <= 32
        or len(info) < 2 * rank + 4
        or min(info[1 : 2 * rank + 1], default=0) < 0
    ):
        raise Damaged("an array has an impossible shape")
    shape, strides = tuple(info[1 : rank + 1]), info[rank + 1 : 2 * rank + 1]
    size = math.prod(shape)
    if not size or (info[-3] & _EMPTY and not buffer.size):
        return np.zeros((0,) if size else shape, dtype)  # NumPy has no empty array of rank 0
    if dtype.kind == "U":
        return _read_strings(buffer.tobytes(), size).reshape(shape)
    if not buffer.size and size <= 2**16:  # newer ND4J leaves the buffer of zeros out
        return np.zeros(shape, dtype)
    last = sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True))
    if max(last + 1, size) * dtype.itemsize > buffer.size:
        raise Damaged("an array has fewer values than its shape")
    # Java copies these two types raw, whatever the flag says.
    is_big_endian = record["byteOrder"] == 1 and dtype.name not in ("uint16", "bfloat16")
    bits = np.frombuffer(buffer, f"{'>' if is_big_endian else '<'}u{dtype.itemsize}", last + 1)
    steps = [
        stride * dtype.itemsize * (length > 1)
        for length, stride in zip(shape, strides, strict=True)
    ]
    native = np.lib.stride_tricks.as_strided(bits, shape, steps).astype(
        f"u{dtype.itemsize}", order="C"
    )
    return np.asarray(native == 1) if dtype.kind == "b" else native.view(dtype)


def _read_strings(data: bytes, count: int) -> Array:
    """Offsets, then text. Early files put a count first, and are big-endian."""
    for start, order in ((0, "<"), (8, ">")):
        text = start + 8 * (count + 1)
        offsets = (
            np.frombuffer(data[start:text], f"{order}i8").tolist() if text <= len(data) else [-1]
        )
        if offsets[0] == 0 and offsets == sorted(offsets) and text + offsets[-1] <= len(data):
            # NumPy pads every string to the longest.
            if count * max(np.diff(offsets)) > 2**24 + 64 * len(data):
                raise Damaged("a string array is too uneven to hold in memory")
            return np.array(
                [data[text + a : text + b].decode() for a, b in itertools.pairwise(offsets)], str
            )
    raise Damaged("a string array has impossible offsets")


def write_array(array: Array) -> Record:
    name, code = dtypes.name_of(array.dtype), dtypes.code_of(array.dtype)
    flags = (
        1 << _TYPE_BITS[name.removeprefix("u")]
        | _UNSIGNED * name.startswith("u")
        | _EMPTY * (not array.size)
    )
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
        texts = [each.encode() for each in array.ravel().tolist()]
        offsets = np.cumsum([0, *map(len, texts)]).astype("<i8")
        return record | {"buffer": np.frombuffer(offsets.tobytes() + b"".join(texts), np.uint8)}
    bits = np.ascontiguousarray(array).reshape(-1).view(f"u{array.itemsize}")
    return record | {"buffer": bits.astype(f"<u{array.itemsize}", copy=False).view(np.uint8)}
