"""Philox 4x32 with ten rounds, in ordinary integer ops. A uint64 holds each word of 32 bits."""

from __future__ import annotations

from collections.abc import Sequence

from numpy.typing import DTypeLike

from ....ir.variable import Variable
from ....values import convert

_WORD = 2**32
_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)
_FRACTION_BITS = {"bfloat16": 7, "float16": 10, "float32": 23, "float64": 52}


def words_of(number: Variable) -> tuple[Variable, Variable]:
    """The low and the high word."""
    return number % _WORD, number // _WORD


def scramble(words: Sequence[Variable], key: Sequence[Variable | int]) -> Sequence[Variable]:
    for _ in range(10):
        first, second = (words_of(words[2 * at] * _MULTIPLIERS[at]) for at in (0, 1))
        words = [second[1] ^ words[1] ^ key[0], second[0], first[1] ^ words[3] ^ key[1], first[0]]
        key = [(part + step) % _WORD for part, step in zip(key, _KEY_STEPS, strict=True)]
    return words


def fraction_count(dtype: DTypeLike) -> int:
    """How many numbers from 0 up to 1 TensorFlow draws from."""
    return 1 << _FRACTION_BITS[convert.dtype(dtype).name]
