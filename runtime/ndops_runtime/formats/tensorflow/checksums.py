"""CRC-32C, which Python's library lacks, at a speed that suits a model's weights.

A CRC is linear: that of some words is the XOR of each word, advanced through as many zero words
as it lies before the end. So an array folds in half by advancing its whole first half at once,
with a table for that distance, and adding the second.
"""

from __future__ import annotations

import functools

import numpy as np

from ...values.types import Array

_POLYNOMIAL = 0x82F63B78
_ONES = 0xFFFFFFFF
_MOST_FOLDS = 16


def _advanced(words: Array, folds: int) -> Array:
    """Each state after 2 ** folds zero words."""
    table, places = _table(folds), words.view(np.uint8).reshape(-1, 4)
    result: Array = table[0].take(places[:, 0])
    for place in (1, 2, 3):
        result ^= table[place].take(places[:, place])
    return result


@functools.cache
def _table(folds: int) -> Array:
    """What each value of each of a state's four bytes adds to the advanced state."""
    if folds:
        return _advanced(_table(folds - 1).ravel(), folds - 1).reshape(4, 256)
    states: Array = np.arange(256, dtype="<u4") << np.array([[0], [8], [16], [24]], "<u4")
    for _ in range(32):
        states = (states >> 1) ^ ((states & 1) * np.uint32(_POLYNOMIAL))
    return states


def crc32c(content: bytes) -> int:
    state, words = _ONES, np.frombuffer(content, "<u4", len(content) // 4)
    while len(words):
        folds = min(len(words).bit_length() - 1, _MOST_FOLDS)
        run, words = words[: 2**folds].copy(), words[2**folds :]
        run[0] ^= state
        for fold in reversed(range(folds)):
            run = _advanced(run[: 2**fold], fold) ^ run[2**fold :]
        state = int(_advanced(run, 0)[0])
    for byte in content[len(content) - len(content) % 4 :]:
        state = (state >> 8) ^ int(_table(0)[3, (state ^ byte) & 0xFF])
    return state ^ _ONES


def masked_crc(content: bytes) -> int:
    """The CRC as LevelDB and TensorFlow store it."""
    crc = crc32c(content)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & _ONES
