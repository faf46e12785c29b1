"""The lossy encodings in which DL4J's workers exchange gradient updates.

A message is an int32 vector. Its header holds a count, the size of the encoded tensor,
the bits of the float32 threshold, and the number of the format.
"""

from typing import Any

import numpy as np

from ...values.dtypes import INT32
from ...values.specs import TensorSpec, same_size
from ...values.types import Array, DType
from ..arguments.checks import check_indices
from ..arguments.constants import exact_if_constant

_HEADER_SIZE = 4
_THRESHOLD_FORMAT, _BITMAP_FORMAT = 0, 1
_PER_WORD = 16


def _step(threshold: float, dtype: DType) -> Array:
    """The threshold as the receiver will read it from the header."""
    return np.asarray(threshold, np.float32).astype(dtype)


def _message(count: int, size: int, threshold: float, code: int, body: Array) -> Array:
    header = np.array([count, size, np.float32(threshold).view(INT32), code], INT32)
    return np.concatenate([header, body.astype(INT32)])


def _read_message(encoded: Array, x: Array, code: int) -> tuple[int, Array, Array]:
    """Check that a message is meant for `x`, and return its count, its step and its body."""
    words = encoded.ravel().astype(INT32)
    count, size, bits, found = words[:_HEADER_SIZE]
    if found != code:
        raise ValueError(f"encoded is a message of format {found}, not {code}")
    same_size(int(size), x.size, "the sizes of the encoded tensor and x")
    return int(count), _step(float(bits.view(np.float32)), x.dtype), words[_HEADER_SIZE:]


def encode_threshold(x: Array, threshold: float, limit: int | None) -> tuple[Array, Array]:
    residual, step = x.flatten(), _step(threshold, x.dtype)
    large = np.flatnonzero(np.abs(residual) >= step)[:limit]
    sent = large if large.size > 1 else large[:0]
    is_down = residual[sent] < 0
    residual[sent] -= np.where(is_down, -step, step)
    body = np.where(is_down, -sent - 1, sent + 1)
    return residual.reshape(x.shape), _message(
        sent.size, x.size, threshold, _THRESHOLD_FORMAT, body
    )


def encode_threshold_specs(**values: Any) -> list[TensorSpec]:
    return exact_if_constant(encode_threshold, values, values["x"], TensorSpec((None,), INT32))


def decode_threshold(x: Array, encoded: Array) -> Array:
    count, step, body = _read_message(encoded, x, _THRESHOLD_FORMAT)
    if not 0 <= count <= body.size:
        raise ValueError(f"encoded announces {count} steps, but holds {body.size}")
    listed = body[:count].astype(np.int64)
    positions = np.abs(listed) - 1
    check_indices(positions, x.size, "encoded, counted from 0,")
    result = x.flatten()
    np.add.at(result, positions, np.where(listed < 0, -step, step))
    return result.reshape(x.shape)


def _pack_bits(marks: Array) -> Array:
    """Pack every 16 booleans into the low half of a word, with the first in the lowest bit."""
    padded = np.pad(marks, (0, _PER_WORD - marks.size % _PER_WORD))
    return np.packbits(padded, bitorder="little").view("<u2").astype(np.uint32)


def _unpack_bits(words: Array, size: int) -> Array:
    """Read the first `size` booleans from the low halves of `words`."""
    octets = words.astype("<u2").view(np.uint8)
    return np.unpackbits(octets, count=size, bitorder="little").astype(np.bool_)


def _bitmap_steps(is_whole: Array, is_down: Array, step: Array) -> Array:
    choices = np.array([0, 1, -0.5, -1], step.dtype)[is_whole + 2 * is_down]
    return np.asarray(choices * step)


def encode_bitmap(x: Array, threshold: float) -> tuple[Array, Array, Array]:
    flat, step = x.ravel(), _step(threshold, x.dtype)
    is_whole = np.abs(flat) >= step
    is_down = (flat < 0) & (-flat >= step / 2)
    words = _pack_bits(is_whole) | _pack_bits(is_down) << _PER_WORD
    return (
        (flat - _bitmap_steps(is_whole, is_down, step)).reshape(x.shape),
        _message(x.size, x.size, threshold, _BITMAP_FORMAT, words),
        np.asarray(np.count_nonzero(is_whole | is_down), INT32),
    )


def decode_bitmap(x: Array, encoded: Array) -> Array:
    _, step, words = _read_message(encoded, x, _BITMAP_FORMAT)
    steps = _bitmap_steps(
        _unpack_bits(words, x.size), _unpack_bits(words >> _PER_WORD, x.size), step
    )
    return (x.ravel() + steps).reshape(x.shape)
