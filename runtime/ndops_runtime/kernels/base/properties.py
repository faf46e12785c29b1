"""Ops that tell of a tensor's shape."""

import numpy as np

from ...dtypes import INT64
from ...specs import TensorSpec
from ...types import Array


def size(x: Array) -> Array:
    return np.array(x.size, INT64)


def size_specs() -> TensorSpec:
    return TensorSpec((), INT64)
