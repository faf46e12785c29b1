"""Seeded arrays for tests. Values have few digits, so that recordings of them stay small."""

import zlib

import numpy as np


class Draws:
    """Give each op its own, `Draws("roll")`, so that a new sample changes no other op's."""

    def __init__(self, name):
        self.rng = np.random.default_rng(zlib.crc32(name.encode()))

    def uniform(self, low, high, *shape, dtype=np.float64):
        return np.asarray(self.rng.uniform(low, high, shape).round(3), dtype)

    def normal(self, *shape, dtype=np.float64):
        return np.asarray(self.rng.standard_normal(shape).round(3), dtype)

    def positive(self, *shape, dtype=np.float64):
        return self.uniform(0.5, 2, *shape, dtype=dtype)

    def distinct(self, *shape, dtype=np.float64):
        """No two alike and none near zero, for ops with ties or kinks."""
        size = int(np.prod(shape))
        return np.asarray((self.rng.permutation(size) - size // 2 + 0.5) / 4, dtype).reshape(shape)

    def integers(self, low, high, *shape, dtype=np.int32):
        return np.asarray(self.rng.integers(low, high, shape), dtype)

    def booleans(self, *shape):
        return np.asarray(self.rng.random(shape) < 0.5)
