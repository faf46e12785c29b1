"""The seed of the generator that eager random functions share."""

import numpy as np

from ...values import seeds
from ...values.dtypes import FLOAT32, INT64
from ...values.types import Array


def set_seed(seed: int) -> Array:
    if not -(2**63) <= seed < 2**63:
        raise ValueError(f"seed must fit in int64, and {seed} does not")
    seeds.reseed(seed)
    return np.zeros((), FLOAT32)


def get_seed() -> Array:
    return np.asarray(seeds.shared()[0], INT64)
