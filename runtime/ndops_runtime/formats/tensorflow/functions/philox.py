"""TensorFlow's stateless random numbers: Philox 4x32 with ten rounds, in ordinary integer ops.

Each word of 32 bits is held in a uint64, which has room for the product of two.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....ir.variable import Variable
from ....ops.catalogue import catalogue
from ....values.types import DType
from ...conversion import tools

_WORD = 2**32
_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)
_SEED_KEY = (0x3EC8F720, 0x02461E29)
"""The key under which a seed is scrambled into a key and a counter."""
_FRACTION_BITS = {"bfloat16": 7, "float16": 10, "float32": 23, "float64": 52}


def _halves(number: Variable) -> tuple[Variable, Variable]:
    return number % _WORD, number // _WORD


def _scrambled(words: Sequence[Variable], key: Sequence[Variable | int]) -> Sequence[Variable]:
    for _ in range(10):
        first, second = (_halves(words[2 * at] * _MULTIPLIERS[at]) for at in (0, 1))
        words = [second[1] ^ words[1] ^ key[0], second[0], first[1] ^ words[3] ^ key[1], first[0]]
        key = [(part + step) % _WORD for part, step in zip(key, _KEY_STEPS, strict=True)]
    return words


def key_and_counter(seed: Variable) -> list[Variable]:
    pair = tools.tensor(seed, np.uint64)
    words = _scrambled([*_halves(pair[:1]), *_halves(pair[1:])], _SEED_KEY)
    key, high = words[0] + words[1] * _WORD, words[2] + words[3] * _WORD
    return [key, catalogue.base.concat([catalogue.base.zeros_like(high), high])]


def _numbers(count: Variable, key: Variable, counter: Variable, is_wide: bool) -> Variable:
    """At least `count` words, or pairs of words if the numbers are wide."""
    blocks = count // (2 if is_wide else 4) + 1
    steps = tools.built(catalogue.ops.Range(0, tools.scalar(blocks), dtype=np.int64))
    low = counter[0] + tools.tensor(steps, np.uint64)
    high = counter[1] + tools.tensor(low < counter[0], np.uint64)
    words = _scrambled([*_halves(low), *_halves(high)], _halves(key[0]))
    pairs = catalogue.base.reshape(catalogue.base.stack(words, axis=1), (-1, 2))
    return pairs if is_wide else catalogue.base.reshape(pairs, (-1,))


def _fractions(numbers: Variable, dtype: DType) -> Variable:
    """From 0 up to 1, by the lowest bits. Of a pair of words, the first is the higher."""
    whole = numbers if numbers.ndim == 1 else numbers[:, 0] * _WORD + numbers[:, 1]
    steps = 1 << _FRACTION_BITS[dtype.name]
    return tools.tensor(whole % steps, dtype) / steps


def _size(shape: Variable) -> Variable:
    return catalogue.math.reduce_prod(tools.tensor(shape, np.int64))


def _shaped(values: Variable, shape: Variable) -> Variable:
    needed = catalogue.base.slice(values, (0,), tools.option([_size(shape)]))
    return catalogue.base.reshape(needed, tools.option(shape))


def uniform(shape: Variable, key: Variable, counter: Variable, dtype: DType) -> Variable:
    numbers = _numbers(_size(shape), key, counter, dtype.itemsize == 8)
    return _shaped(_fractions(numbers, dtype), shape)


def integers(
    shape: Variable, key: Variable, counter: Variable, low: Variable, high: Variable
) -> Variable:
    numbers = _numbers(_size(shape), key, counter, low.dtype.itemsize == 8)
    whole = numbers if numbers.ndim == 1 else numbers[:, 0] + numbers[:, 1] * _WORD
    start, stop = (tools.tensor(limit, np.uint64) for limit in (low, high))
    return _shaped(tools.tensor(start + whole % (stop - start), low.dtype), shape)


def normal(shape: Variable, key: Variable, counter: Variable, dtype: DType) -> Variable:
    """By Box and Muller: two fractions give a radius and an angle, and so two numbers."""
    math, is_wide = catalogue.math, dtype.itemsize == 8
    numbers = _numbers(_size(shape), key, counter, is_wide)
    fractions = _fractions(numbers, dtype if is_wide else np.dtype(np.float32))
    radii = math.sqrt(-2 * math.log(math.maximum(fractions[::2], 1e-7)))
    angles = 2 * np.pi * fractions[1::2]
    pairs = catalogue.base.stack([radii * math.sin(angles), radii * math.cos(angles)], axis=1)
    return _shaped(tools.tensor(catalogue.base.reshape(pairs, (-1,)), dtype), shape)
